"""`spanwatch onboard`, `upload`, `watch`, `train`, `flags` and `estimate`."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.client.paths import address

if TYPE_CHECKING:
    from app.client.api import Api

commands = typer.Typer()
Url = Annotated[str, typer.Option(envvar="SPANWATCH_URL")]
Key = Annotated[
    str, typer.Option(envvar=["SPANWATCH_KEY", "SPANWATCH_ADMIN_KEY"], help="Safer in the environment.")
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any field of the call.")
]
Names = Annotated[list[str] | None, typer.Option(help="A name or pattern; repeatable.")]
LOCAL = "http://127.0.0.1:8000"


@contextmanager
def _connected(url: str, key: str) -> Iterator["Api"]:
    from app.client.api import Api, CallFailed

    try:
        yield Api(url, key)
    except CallFailed as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None


def _pairs(settings: list[str] | None) -> list[tuple[str, str]]:
    if wrong := [each for each in settings or () if "=" not in each]:
        raise typer.BadParameter(f"'{wrong[0]}' is not NAME=VALUE.")
    return [(name, value) for name, _, value in (each.partition("=") for each in settings or ())]


def _fields(settings: list[str] | None) -> dict[str, Any]:
    """A value that looks like a JSON object or list is one; the server reads numbers from text."""
    try:
        return {
            name: json.loads(value) if value.startswith(("{", "[")) else value
            for name, value in _pairs(settings)
        }
    except ValueError as error:
        raise typer.BadParameter(f"A value is not valid JSON: {error}") from None


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


@commands.command()
def onboard(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    key: Key,
    timezone: Annotated[
        str | None, typer.Option(help="Of the bridges' clocks, such as Europe/Berlin.")
    ] = None,
    bridge: Annotated[str | None, typer.Option(help="All the files are this bridge's.")] = None,
    pattern: str = "*",
    unit: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN=UNIT", help="Such as '*_tilt=mrad'.")
    ] = None,
    start: Annotated[str | None, typer.Option(help="Of a healthy period to learn. Default: chosen.")] = None,
    end: str | None = None,
    month: Annotated[
        str | None, typer.Option(help="To report on. Default: the record's last whole one.")
    ] = None,
    reports: Annotated[Path, typer.Option(file_okay=False, help="Where to write them.")] = Path("reports"),
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say which file is which bridge's.")
    ] = False,
    settings: Settings = None,
    url: Url = LOCAL,
) -> None:
    """Upload a folder of logger files, watch each bridge, and write a month's reports.

    Each subfolder is a bridge, and so is each other file's name without its dates. It is safe to repeat.
    """
    from app.client.district import files_by_bridge
    from app.client.onboard import Onboarding

    files = files_by_bridge(folder, pattern, bridge, skip=reports)
    if not files:
        raise typer.BadParameter(f"{folder} holds no files of readings that match '{pattern}'.")
    if dry_run:
        for name, paths in files.items():
            typer.echo(f"{name}: {', '.join(str(path.relative_to(folder)) for path in paths)}")
        return
    with _connected(url, key) as api:
        period = _given(start=start, end=end)
        onboarding = Onboarding(api, typer.echo, timezone, _pairs(settings), period, _pairs(unit))
        onboarding.run(files, reports, month)
    if onboarding.failures:
        typer.echo("\n".join(["", "These failed:", *onboarding.failures]), err=True)
        raise typer.Exit(1)


@commands.command()
def upload(
    bridge: str,
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    key: Key,
    settings: Settings = None,
    url: Url = LOCAL,
) -> None:
    """Upload a bridge's files, such as with --set timezone=Europe/Berlin."""
    with _connected(url, key) as api:
        datasets = address("bridges", bridge, "datasets")
        for path in files:
            with path.open("rb") as file:
                dataset = api.call("POST", datasets, params=_pairs(settings), files={"file": file})
            typer.echo(
                f"{path}: dataset {dataset['id']}, {dataset['rows']:,} rows, {dataset['start']} to "
                f"{dataset['end']}"
            )
            for skipped in dataset["skipped"]:
                typer.echo(f"  skipped {skipped['name'] or skipped['what']}: {skipped['reason']}")


@commands.command()
def watch(
    bridge: str,
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    key: Key,
    pattern: str = "*",
    seconds: Annotated[float, typer.Option(min=0.05, help="Between looks.")] = 10,
    settings: Settings = None,
    url: Url = LOCAL,
) -> None:
    """Keep uploading a logger's folder, growing files included."""
    from app.client.folder import FolderWatcher

    with _connected(url, key) as api:
        path = address("bridges", bridge, "datasets")
        watcher = FolderWatcher(
            folder, pattern, lambda content: api.call("POST", path, params=_pairs(settings), content=content)
        )
        while True:
            for news in watcher.look():
                typer.echo(news)
            time.sleep(seconds)


@commands.command()
def train(
    model: str,
    key: Key,
    kind: str = "deflection",
    bridge: str | None = None,
    target: Names = None,
    temperature: Names = None,
    traffic: Names = None,
    method: str = "auto",
    end: str | None = None,
    settings: Settings = None,
    url: Url = LOCAL,
) -> None:
    """Train a version, and print its metrics."""
    channels = _given(targets=target, temperatures=temperature, traffic=traffic)
    request = _given(kind=kind, bridge=bridge, method=method, end=end) | channels | _fields(settings)
    with _connected(url, key) as api:
        path = address("models", model, "versions")
        result = api.wait_for(api.call("POST", path, json=request))
        version = api.call("GET", f"{path}/{result['version']}")
    shown = [name for name in ("version", "is_live", "metrics", "fitness", "detection") if name in version]
    typer.echo(json.dumps({name: version[name] for name in shown}, indent=2))


@commands.command()
def flags(
    model: str,
    key: Key,
    start: str | None = None,
    end: str | None = None,
    settings: Settings = None,
    url: Url = LOCAL,
) -> None:
    """Print control values and flags as CSV; by default, the last day's."""
    stated, usual = _pairs(settings), _given(format="csv", start=start, end=end)
    query = [*stated, *((name, value) for name, value in usual.items() if name not in dict(stated))]
    with _connected(url, key) as api:
        answer = api.request("GET", address("models", model, "residual-flags"), params=query)
    typer.echo(answer.content, nl=False)


@commands.command()
def estimate(
    model: str,
    key: Key,
    year: Annotated[int, typer.Option()],
    bridge: Names = None,
    settings: Settings = None,
    url: Url = LOCAL,
) -> None:
    """Print cost estimates as JSON, for bridges or for factors such as --set deck_area_m2=900."""
    shared = {"year": year} | _fields(settings)
    items = [shared | {"bridge": name} for name in bridge] if bridge else [shared]
    with _connected(url, key) as api:
        estimates = api.call("POST", address("models", model, "cost-estimates"), json={"items": items})
    typer.echo(json.dumps(estimates, indent=2))
