from alembic import context
from sqlalchemy import Connection

from app.core.database import Base, Database
from app.settings import Settings


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if connection := context.config.attributes.get("connection"):
    run(connection)
else:
    import app.main  # noqa: F401  (declares every table, for autogenerate)

    with Database(Settings().database).engine.begin() as connection:
        run(connection)
