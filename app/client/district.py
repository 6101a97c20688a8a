"""Which of a folder's files belong to which bridge."""

import re
from collections.abc import Iterable
from pathlib import Path

# 2026-01, 2026_01_05 or 20260105, with any time of day. A bare number may be a bridge's.
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"(?<![0-9])(?:{_YEAR}{_MONTH}{_DAY}|{_YEAR}[-_.]{_MONTH}(?:[-_.]{_DAY})?)"
    r"(?:[T_ -]?(?:[01]\d|2[0-3])(?:[-_.:]?[0-5]\d){1,2}Z?)?(?![0-9])"
)
_PACKED = (".gz", ".zip", ".zst", ".bz2", ".xz")
_NO_READINGS = {
    ".md",
    ".pdf",
    ".doc",
    ".docx",
    ".html",
    ".jpg",
    ".jpeg",
    ".png",
    ".ini",
    ".db",
    ".py",
    ".lnk",
}


def is_data(path: Path) -> bool:
    """Not hidden, and not an editor's lock."""
    return path.is_file() and not path.name.startswith((".", "~"))


def files_by_bridge(folder: Path, pattern: str, bridge: str | None, skip: Path) -> dict[str, list[Path]]:
    """Each subfolder is a bridge, and so is each other file's name without dates. `skip` is left alone."""
    found: dict[str, list[Path]] = {}
    for path in sorted(_readings(folder.rglob(pattern), folder)):
        if skip.resolve() == folder.resolve() or not path.resolve().is_relative_to(skip.resolve()):
            first, *deeper = path.relative_to(folder).parts
            name = bridge or _without_dates(first if deeper else _stem(path)) or folder.resolve().name
            found.setdefault(name, []).append(path)
    return found


def _readings(paths: Iterable[Path], folder: Path) -> Iterable[Path]:
    for path in paths:
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        is_note = path.suffix.lower() in _NO_READINGS or path.stem.lower() == "readme"
        if is_data(path) and not is_hidden and not is_note:
            yield path


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem


def _without_dates(name: str) -> str:
    parts = (part.strip("-_. ") for part in _DATE.split(name))
    return "_".join(part for part in parts if part.lower() not in ("", "to"))
