"""Calling the API and showing what comes back."""

from collections.abc import Iterable, Sequence
from typing import Any

import httpx
import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table


class Tour:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.console = Console(markup=False, highlight=False)

    def call(self, method: str, path: str, **request: Any) -> Any:
        response = self.client.request(method, path, **request)
        if response.is_error:
            raise RuntimeError(f"{method} {path}: {response.json()['detail']}")
        return response.json()

    def frame(self, path: str, **query: Any) -> pd.DataFrame:
        return pd.DataFrame(self.call("GET", path, params=query)["columns"])

    def wait_for(self, job: dict[str, Any]) -> Any:
        with Progress(
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self.console,
        ) as bar:
            task = bar.add_task("", total=1)
            while job["status"] in ("queued", "running"):
                job = self.call("GET", f"/jobs/{job['id']}", params={"wait": 0.3})
                bar.update(task, completed=job["progress"], description=job["stage"])
        if job["status"] != "succeeded":
            raise RuntimeError(f"The job {job['status']}: {job['error']}")
        return job["result"]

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
