"""Calling the API and showing what comes back."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from rich.console import Console
from rich.table import Table

from app.client.api import Api


class Tour(Api):
    def __init__(self, address: str, key: str) -> None:
        super().__init__(address, key, Console(markup=False, highlight=False))
        self.address = address

    def frame(self, path: str, **query: Any) -> pd.DataFrame:
        return pd.DataFrame(self.call("GET", path, params=query)["columns"])

    def heading(self, text: str) -> None:
        self.console.print(f"\n{text}", style="bold")

    def say(self, text: str) -> None:
        self.console.print(text, soft_wrap=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        table = Table(box=None)
        for name in header:
            table.add_column(name, justify="right")
        for row in rows:
            table.add_row(
                *(
                    "" if pd.isna(cell) else f"{cell:.1f}" if isinstance(cell, float) else str(cell)
                    for cell in row
                )
            )
        self.console.print(table)
