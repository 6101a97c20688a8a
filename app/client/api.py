"""Calling a Spanwatch server, with progress shown for its jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


class CallFailed(Exception):
    def __init__(self, message: str, status: int | None) -> None:
        """`status` is the answer's, or None if there was none."""
        super().__init__(message)
        self.status = status

    @property
    def is_passing(self) -> bool:
        return self.status is None or self.status >= 500


@contextmanager
def unless_refused(status: int) -> Iterator[None]:
    try:
        yield
    except CallFailed as error:
        if error.status != status:
            raise


class Api:
    def __init__(self, url: str, key: str, console: Console | None = None) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        self.client = httpx.Client(
            base_url=f"{url.rstrip('/')}/v1", headers=headers, timeout=httpx.Timeout(900, connect=10)
        )
        self.console = console or Console(stderr=True, markup=False, highlight=False)

    def request(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            response = self.client.request(method, path, **request)
        except httpx.TransportError as error:
            raise CallFailed(f"{self.client.base_url} can't be reached: {error}", None) from None
        if not response.is_success:
            is_problem = response.headers.get("content-type") == "application/problem+json"
            raise CallFailed(
                response.json()["detail"] if is_problem else f"The server answered {response.status_code}.",
                response.status_code,
            )
        return response

    def call(self, method: str, path: str, **request: Any) -> Any:
        return self.request(method, path, **request).json()

    def wait_for(self, job: dict[str, Any]) -> Any:
        """The job's result."""
        with Progress(
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self.console,
            transient=True,
        ) as bar:
            task = bar.add_task("", total=1)
            while job["status"] in ("queued", "running"):
                job = self.call("GET", f"/jobs/{job['id']}", params={"wait": 0.3})
                bar.update(task, completed=job["progress"], description=job["stage"])
        if job["status"] != "succeeded":
            raise CallFailed(f"The job {job['status']}: {job['error']}", 200)
        return job["result"]
