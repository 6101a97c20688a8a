"""The `spanwatch` command. Each subcommand imports what it needs, so that none waits for the others'."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from app.client.commands import commands
from app.mqtt.command import mqtt

if TYPE_CHECKING:
    from app.core.database import Database
    from app.settings import Settings

cli = typer.Typer(
    help="Control values, residual flags and cost estimates for bridges.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
keys = typer.Typer(help="Manage API keys, directly in the database.", no_args_is_help=True)
cli.add_typer(keys, name="keys")
cli.add_typer(commands)
cli.command()(mqtt)

Port = Annotated[int, typer.Option(min=0, max=65535)]


class Role(StrEnum):
    ADMIN = "admin"
    ENGINEER = "engineer"
    INGEST = "ingest"
    READ = "read"


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def _open(migrate: bool | None = False) -> tuple["Settings", "Database"]:
    """The settings, and their database at this release's schema. Without Redis, it is migrated here.

    With `migrate=None` the schema is left alone.
    """
    from alembic.util import CommandError
    from pydantic import ValidationError
    from sqlalchemy.exc import ArgumentError, DBAPIError

    from app.core import schema
    from app.core.database import Database
    from app.core.logs import configure_logs
    from app.settings import Settings

    try:
        settings = Settings()
        configure_logs(settings.log_level)
        database = Database(settings.database)
        if migrate is not None and not schema.is_current(database):
            if settings.redis_url and not migrate:
                _fail("The database's schema is not this release's. Run `spanwatch migrate` first.")
            schema.migrate(database)
    except ValidationError as error:
        _fail(
            "\n".join(f"SPANWATCH_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        )
    except ArgumentError:
        _fail("SPANWATCH_DATABASE_URL must look like postgresql://user:password@host/name.")
    except (DBAPIError, OSError) as error:
        _fail(f"The database can't be opened: {getattr(error, 'orig', error)}")
    except CommandError as error:
        _fail(f"The database was written by a newer Spanwatch ({error}). Upgrade this one.")
    return settings, database


@cli.command()
def serve(
    host: str = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that answer calls.")] = 1,
) -> None:
    """Run the API. Without SPANWATCH_REDIS_URL it also migrates the database and runs the jobs."""
    from app.access.service import create_first_key
    from app.server import create_server, serve_in_processes

    settings, database = _open()
    if not settings.admin_key:
        with database.write() as session:
            first = create_first_key(session)
        if first:
            typer.echo(f"Your admin key, shown only this once: {first.key}")
    if workers > 1:
        serve_in_processes(settings, database, host, port, workers)
    else:
        create_server(settings, database, host, port).run()


@cli.command()
def worker() -> None:
    """Run a Celery worker, which also hands out again the jobs that others lost."""
    from workers.celery_app import create_celery, run_worker, sender
    from workers.dispatch import dispatching, overtaking, watching
    from workers.runner import Runner

    settings, database = _open()
    if not settings.redis_url:
        _fail("Set SPANWATCH_REDIS_URL. Without Redis, `spanwatch serve` runs the jobs itself.")
    runner, hand_out = Runner(settings, database), sender(create_celery(settings))
    with dispatching(settings, database, hand_out), watching(settings), overtaking(runner):
        run_worker(create_celery(settings), runner)


@cli.command()
def migrate() -> None:
    """Bring the database to this release's schema."""
    _open(migrate=True)
    typer.echo("The schema is current.")


@cli.command()
def backup(file: Path) -> None:
    """Write everything, models included, to one file. The service may keep running."""
    from sqlalchemy.exc import DBAPIError

    from app.core.errors import Refusal
    from app.operations.backups import back_up

    try:
        back_up(_open(migrate=None)[1], file)
    except (Refusal, OSError, DBAPIError) as error:
        _fail(str(getattr(error, "orig", error)))


@cli.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Load a backup into an empty database of the same kind."""
    from sqlalchemy.exc import DBAPIError

    from app.core.errors import Refusal
    from app.operations import backups

    try:
        backups.restore(_open(migrate=None)[1], file)
    except (Refusal, OSError, DBAPIError) as error:
        _fail(str(getattr(error, "orig", error)))


@cli.command()
def check() -> None:
    """Fail unless the database, and Redis if it is set, can be reached."""
    from redis import Redis, RedisError

    settings, _ = _open()
    try:
        if settings.redis_url:
            Redis.from_url(settings.redis_url.get_secret_value(), socket_timeout=5).ping()
    except RedisError as error:
        _fail(f"Redis can't be reached: {error}")
    typer.echo("Ready.")


@cli.command()
def demo(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8000, or any free one.")
    ] = None,
    exit: Annotated[bool, typer.Option("--exit", help="Stop once the results are printed.")] = False,
) -> None:
    """Serve simulated bridges from a temporary folder, loaded and trained through the API."""
    from app.demo.run import run_demo

    try:
        run_demo(port, keep_serving=not exit)
    except OSError as error:
        _fail(f"The demo can't start: {error}")


@keys.command("create")
def create_key(
    name: str,
    role: Annotated[Role, typer.Option()] = Role.READ,
    bridge: Annotated[list[str] | None, typer.Option(help="Scope it to this bridge; repeatable.")] = None,
) -> None:
    """Make a key and print it."""
    from pydantic import ValidationError

    from app.access import service
    from app.access.schemas import KeyIn
    from app.core.problems import explain

    try:
        request = KeyIn.model_validate({"name": name, "role": role.value, "bridges": bridge or None})
    except ValidationError as error:
        _fail(explain(error))
    with _open()[1].write() as session:
        created = service.create_key(session, request)
    typer.echo(created.key)


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, role, name and scope."""
    from sqlalchemy import select

    from app.access.tables import ApiKey

    with _open()[1].read() as session:
        for key in session.scalars(select(ApiKey).order_by(ApiKey.id)):
            scope = "revoked" if key.revoked_at else ", ".join(key.bridges or ["all bridges"])
            typer.echo(f"{key.id}\t{key.role}\t{key.name}\t{scope}")


@keys.command("revoke")
def revoke_key(key_id: int) -> None:
    """Stop a key from working, at once."""
    from app.access import service
    from app.core.errors import NotFound

    try:
        with _open()[1].write() as session:
            service.revoke_key(session, key_id)
    except NotFound:
        _fail(f"There is no key {key_id}. `spanwatch keys list` shows them.")
