"""Settings, read from SPANWATCH_* environment variables."""

import os
from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPANWATCH_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".spanwatch")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    admin_key: SecretStr | None = None

    parallel_jobs: PositiveInt = Field(default_factory=lambda: max(1, _cores() // 2))
    job_threads: PositiveInt = Field(default_factory=lambda: min(2, _cores()))
    lease_seconds: PositiveFloat = 30
    max_attempts: PositiveInt = 3

    max_upload_bytes: PositiveInt = 4 * 2**30
    max_json_bytes: PositiveInt = 32 * 2**20
    max_answer_cells: PositiveInt = 50_000_000

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir.expanduser().resolve() / "spanwatch.db"))
        url = make_url(self.database_url.get_secret_value())
        is_postgres = url.get_backend_name() in ("postgres", "postgresql")
        return url.set(drivername="postgresql+psycopg") if is_postgres else url

    def job_environment(self) -> dict[str, str]:
        """The environment of a job's process: this database, and its share of the cores."""
        threads = dict.fromkeys(
            ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(self.job_threads)
        )
        database = {"SPANWATCH_DATABASE_URL": self.database.render_as_string(hide_password=False)}
        # Threads that spin while they wait make a job twenty times slower on a busy machine.
        patience = {"GOMP_SPINCOUNT": "3000", "OPENBLAS_THREAD_TIMEOUT": "16"}
        return patience | os.environ | threads | database
