"""Sending a logger's folder as it fills. Of a growing text file, only the header and the new lines go."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

from app.client.api import CallFailed
from app.client.district import is_data

_FINGERPRINT_BYTES = 256


class Uploaded(TypedDict):
    rows: int
    end: str
    read_as: dict[str, Any]


@dataclass
class _Seen:
    signature: tuple[int, int]
    is_dealt_with: bool = False
    # For a text file that can be sent in parts: its header, how far it was sent, and the bytes before that.
    header: bytes | None = None
    sent: int = 0
    last_sent: bytes = b""


class FolderWatcher:
    def __init__(self, folder: Path, pattern: str, upload: Callable[[bytes], Uploaded]) -> None:
        self.folder, self.pattern, self.upload = folder, pattern, upload
        self.files: dict[Path, _Seen] = {}

    def look(self) -> Iterator[str]:
        """Send what is new, and say what happened. What the server couldn't take now is tried again."""
        for path in sorted(self.folder.glob(self.pattern)):
            try:
                dataset = self._send(path) if is_data(path) else None
                if dataset:
                    yield f"{path.name}: {dataset['rows']:,} rows, until {dataset['end']}"
            except (CallFailed, OSError) as error:
                if isinstance(error, CallFailed) and not error.is_passing:
                    self.files[path].is_dealt_with = True
                yield f"{path.name}: {error}"

    def _send(self, path: Path) -> Uploaded | None:
        status = path.stat()
        signature = (status.st_size, status.st_mtime_ns)
        is_resting = path in self.files and self.files[path].signature == signature
        seen = self.files.setdefault(path, _Seen(signature))
        seen.signature, seen.is_dealt_with = signature, seen.is_dealt_with and is_resting
        if seen.is_dealt_with:
            return None
        with path.open("rb") as file:
            file.seek(seen.sent - len(seen.last_sent))
            if seen.header is None or file.read(len(seen.last_sent)) != seen.last_sent:
                seen.header, seen.sent = None, file.seek(0)
            new = file.read()
        is_json = new.lstrip().startswith((b"[{", b"[\n", b"{"))
        is_text = seen.header is not None or (b"\0" not in new[:1024] and b"\n" in new and not is_json)
        if is_text:
            # A last line without its end may be half written, however long it has rested.
            new = new[: new.rfind(b"\n") + 1]
        if not new or not (is_text or is_resting):
            return None
        dataset = self.upload((seen.header or b"") + new)
        read_as, seen.is_dealt_with = dataset["read_as"], True
        is_plain = read_as["format"] == "text" and not read_as["packed_in"]
        if is_text and is_plain and not read_as["sample_rate"]:
            if seen.header is None:
                seen.header = b"".join(islice(new.splitlines(keepends=True), read_as["first_data_line"] - 1))
            seen.sent = seen.sent + len(new)
            seen.last_sent = new[-_FINGERPRINT_BYTES:]
        return dataset
