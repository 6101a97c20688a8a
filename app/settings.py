"""Settings, read from SPANWATCH_* environment variables."""

import os
import re
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, urlencode

from pydantic import Field, HttpUrl, PositiveFloat, PositiveInt, SecretStr, field_validator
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
    root_path: str = ""
    public_url: HttpUrl | None = None

    parallel_jobs: PositiveInt = Field(default_factory=lambda: max(1, _cores() // 2))
    job_threads: PositiveInt = Field(default_factory=lambda: min(2, _cores()))
    lease_seconds: PositiveFloat = 30
    max_attempts: PositiveInt = 3

    webhooks_allow_private: bool = False
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    max_upload_bytes: PositiveInt = 4 * 2**30
    max_json_bytes: PositiveInt = 32 * 2**20
    max_answer_cells: PositiveInt = 50_000_000
    max_queued_jobs: PositiveInt = 5_000
    max_requests_per_second: PositiveFloat = 2_000

    @field_validator("redis_url")
    @classmethod
    def _verifies_certificates(cls, url: SecretStr | None) -> SecretStr | None:
        """Celery would take any certificate, and does so too for a misspelt `ssl_cert_reqs`."""
        address, _, query = (url.get_secret_value() if url else "").partition("?")
        if not address.lower().startswith("rediss://"):
            return url
        options = dict(parse_qsl(query))
        is_waived = options.get("ssl_cert_reqs", "").lower() in ("none", "cert_none")
        options["ssl_cert_reqs"] = "none" if is_waived else "required"
        options.setdefault("ssl_check_hostname", "false" if is_waived else "true")
        return SecretStr(f"{address}?{urlencode(options)}")

    @field_validator("root_path")
    @classmethod
    def _is_a_prefix(cls, path: str) -> str:
        parts = [part for part in path.split("/") if part]
        if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
            raise ValueError("give only a path of letters, digits and -_.~, such as /spanwatch")
        if parts and parts[0] in ("v1", "docs", "static"):
            raise ValueError(f"/{parts[0]} is one of the service's own paths. Choose another")
        return "".join(f"/{part}" for part in parts)

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir.expanduser().resolve() / "spanwatch.db"))
        url = make_url(self.database_url.get_secret_value())
        is_postgres = url.get_backend_name() in ("postgres", "postgresql")
        return url.set(drivername="postgresql+psycopg") if is_postgres else url

    def child_environment(self, threads: int) -> dict[str, str]:
        """The environment of a child process: these settings, and its share of the cores."""
        cores = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
        own = {
            "SPANWATCH_DATABASE_URL": self.database.render_as_string(hide_password=False),
            "SPANWATCH_WEBHOOKS_ALLOW_PRIVATE": str(self.webhooks_allow_private),
            "SPANWATCH_PUBLIC_URL": str(self.public_url or ""),
            "SPANWATCH_LOG_LEVEL": self.log_level,
        }
        # Threads that spin while they wait make a job twenty times slower on a busy machine.
        patience = {"GOMP_SPINCOUNT": "3000", "OPENBLAS_THREAD_TIMEOUT": "16"}
        return patience | os.environ | cores | own
