"""Versions kept in memory. They never change and their ids are never reused, so nothing goes stale."""

import threading
from collections import OrderedDict
from typing import Annotated, TypeVar, cast

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from app.analysis.artifacts import Fitted
from app.registry.service import version_files

Loaded = TypeVar("Loaded", bound=Fitted)
_MOST_BYTES = 256 * 2**20


class LoadedVersions:
    def __init__(self) -> None:
        self._kept: OrderedDict[int, tuple[Fitted, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, session: Session, version_id: int, kind: type[Loaded]) -> Loaded:
        with self._lock:
            if version_id in self._kept:
                self._kept.move_to_end(version_id)
                return cast(Loaded, self._kept[version_id][0])
        files = version_files(session, version_id, "model")
        loaded = kind.from_files(files)
        with self._lock:
            self._kept[version_id] = loaded, sum(map(len, files.values()))
            while len(self._kept) > 1 and sum(size for _, size in self._kept.values()) > _MOST_BYTES:
                self._kept.popitem(last=False)
        return loaded


async def _loaded_versions(request: Request) -> LoadedVersions:
    return request.app.state.versions


Versions = Annotated[LoadedVersions, Depends(_loaded_versions)]
