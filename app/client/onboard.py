"""`spanwatch onboard`: from a folder of logger files to watched bridges and their reports."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from app.client.api import Api, CallFailed, unless_refused
from app.client.paths import address

_PATIENCE_SECONDS = 600
_UNSAFE_IN_NAMES = re.compile(r'[\\/:*?<>|"]')


@dataclass
class Onboarding:
    api: Api
    say: Callable[[str], None]
    timezone: str | None
    # The query of each upload, and the body of each call to watch.
    upload_settings: list[tuple[str, str]]
    period: dict[str, str]
    # By pattern.
    units: list[tuple[str, str]]
    failures: list[str] = field(default_factory=list)
    _used_patterns: set[str] = field(default_factory=set)

    def run(self, files: dict[str, list[Path]], reports: Path, month: str | None) -> None:
        """One bridge's failure stops no other. Each trains while the next one's files go up."""
        jobs = {}
        for bridge, paths in files.items():
            with self._noting(bridge):
                if self._upload(bridge, paths):
                    jobs[bridge] = self.api.call(
                        "POST", address("bridges", bridge, "watch"), json=self.period
                    )
        unused = [pattern for pattern, _ in self.units if pattern not in self._used_patterns]
        self.failures += [f"--unit: no channel matches '{pattern}'." for pattern in unused]
        latest = {}
        for bridge, job in jobs.items():
            with self._noting(bridge):
                self._tell(self.api.wait_for(job))
                latest[bridge] = self._once_judged(bridge)
        if latest:
            self._write_reports(list(latest), reports, month or _last_whole_month(max(latest.values())))

    @contextmanager
    def _noting(self, subject: object) -> Iterator[None]:
        try:
            yield
        except (CallFailed, OSError) as error:
            if isinstance(error, CallFailed) and error.status in (None, 401):
                raise
            self.failures.append(f"{subject}: {error}")

    def _upload(self, bridge: str, paths: list[Path]) -> bool:
        """Says whether any file was stored."""
        is_new, stored = self._describe(bridge), 0
        for path in paths:
            with self._noting(path), path.open("rb") as file:
                datasets = address("bridges", bridge, "datasets")
                dataset = self.api.call("POST", datasets, params=self.upload_settings, files={"file": file})
                stored += 1
                self.say(f"{bridge}: {path.name} has {dataset['rows']:,} rows.")
                if dataset["replaced"]:
                    self.say(f"  It changed {dataset['replaced']:,} values that were stored before.")
                for skipped in dataset["skipped"]:
                    self.say(f"  skipped {skipped['name'] or skipped['what']}: {skipped['reason']}")
        if is_new and not stored:
            self.api.request("DELETE", address("bridges", bridge))
        for pattern, unit in self.units if stored else ():
            # Not every bridge has every kind of sensor.
            with unless_refused(422):
                self.api.call(
                    "PATCH", address("bridges", bridge, "channels"), json={"name": pattern, "unit": unit}
                )
                self._used_patterns.add(pattern)
        return stored > 0

    def _describe(self, bridge: str) -> bool:
        """Makes the bridge if it is new, and says whether it is. What is stated of one is never changed."""
        path = address("bridges", bridge)
        with unless_refused(404):
            stated = self.api.call("GET", path)["timezone"]
            if self.timezone and not stated:
                self.api.call("PATCH", path, json={"timezone": self.timezone})
            elif self.timezone and self.timezone != stated:
                self.say(f"{bridge} keeps its zone, {stated}.")
            return False
        self.api.call("PUT", path, json={"timezone": self.timezone})
        return True

    def _tell(self, outcome: dict[str, Any]) -> None:
        self.say(f"\n{outcome['bridge']}: {outcome['summary']}")
        for model in outcome["models"]:
            period = f"{model['trained_from'][:10]} to {model['trained_until'][:10]} (UTC)"
            self.say(f"  {model['model']}, version {model['version']}, learned {period}. {model['period']}")
            self.say(f"    watches {', '.join(model['targets'])}")
            if model["inputs"]:
                self.say(f"    with {', '.join(model['inputs'])}")
        for title in ("waiting", "left_out"):
            by_reason = defaultdict(list)
            for remark in outcome[title]:
                by_reason[remark["reason"]].append(remark["channel"])
            for reason, names in by_reason.items():
                self.say(f"  {title.replace('_', ' ')}: {', '.join(names)}. {reason}")

    def _once_judged(self, bridge: str) -> str:
        """The time of its latest reading."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (status := self.api.call("GET", address("bridges", bridge, "status")))["is_being_judged"]:
            if time.monotonic() > deadline:
                raise CallFailed("Its readings have not been judged. Is a worker running?", status=503)
            time.sleep(0.1)
        return str(status["latest_reading"] or datetime.now(UTC).isoformat())

    def _write_reports(self, bridges: list[str], folder: Path, month: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        pages = {name: address("bridges", name, "report") for name in bridges}
        if len(bridges) > 1:
            pages["all-bridges"] = "/portfolio/report"
        self.say("")
        for name, path in pages.items():
            with self._noting(f"The report of {name}"):
                file = folder / f"{month}-{_UNSAFE_IN_NAMES.sub('_', name)}.html"
                file.write_bytes(self.api.request("GET", path, params={"month": month}).content)
                self.say(f"Wrote {file}")


def _last_whole_month(latest: str) -> str:
    """A record that ends on a month's last day has that month."""
    first = (datetime.fromisoformat(latest) + timedelta(days=1)).replace(day=1)
    return f"{first - timedelta(days=1):%Y-%m}"
