"""What the command keeps on disk: when the latest messages arrived, and those that could not be stored."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from app.mqtt.topics import WrongSetup

# The most messages that the broker may have sent without an acknowledgement.
WINDOW = 16_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS arrivals (id INTEGER PRIMARY KEY, packet INTEGER UNIQUE, digest BLOB, at TEXT);
CREATE TABLE IF NOT EXISTS filters (filter TEXT PRIMARY KEY);
"""


@dataclass
class Message:
    topic: str
    payload: bytes
    arrived_at: datetime
    is_retained: bool = False
    # The broker's number for it, and the connection that it came by. At QoS 0 it has none, and comes once.
    packet: int = 0
    connection: int = 0
    is_repeat: bool = False

    @property
    def digest(self) -> bytes:
        return hashlib.blake2b(self.topic.encode() + b"\0" + self.payload, digest_size=16).digest()


class State:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.set_aside_file = folder / "set-aside.jsonl"
        self._db = sqlite3.connect(folder / "arrivals.db", timeout=0)
        try:
            self._db.executescript(f"PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; {_SCHEMA}")
        except sqlite3.OperationalError as error:
            raise WrongSetup(f"{folder} can't be used ({error}). Is the command already running?") from None

    def close(self) -> None:
        self._db.close()

    def note_arrivals(self, messages: Sequence[Message]) -> None:
        """Gives a message that the broker sends again its first time of arrival.

        Its readings then land on those that may have been stored before, and not beside them.
        """
        with self._db:
            for message in (each for each in messages if each.packet):
                key = (message.packet, message.digest)
                earlier = "SELECT at FROM arrivals WHERE packet = ? AND digest = ?"
                if message.is_repeat and (first := self._db.execute(earlier, key).fetchone()):
                    message.arrived_at = datetime.fromisoformat(first[0])
                self._db.execute(
                    "REPLACE INTO arrivals VALUES (NULL, ?, ?, ?)", (*key, message.arrived_at.isoformat())
                )
            # Packets' numbers come round again, and an old one must not be taken for a first arrival.
            self._db.execute(
                "DELETE FROM arrivals WHERE id < (SELECT max(id) FROM arrivals) - ?", (3 * WINDOW,)
            )

    def outdated_filters(self, filters: Sequence[str]) -> list[str]:
        """Those of earlier runs, which the broker's session may still hold."""
        with self._db:
            self._db.executemany("REPLACE INTO filters VALUES (?)", [(each,) for each in filters])
        return [each for (each,) in self._db.execute("SELECT filter FROM filters") if each not in filters]

    def set_aside(self, refused: Sequence[tuple[Message, str]]) -> None:
        """Returns once they are on disk."""
        with self.set_aside_file.open("a") as file:
            file.write("".join(f"{_as_line(message, reason)}\n" for message, reason in refused))
            file.flush()
            os.fsync(file.fileno())

    def take_set_aside(self) -> Iterator[Message]:
        """They are kept until `forget_taken`."""
        if self.set_aside_file.exists():
            self.set_aside_file.rename(
                self.set_aside_file.with_name(f"retrying-{datetime.now().timestamp()}.jsonl")
            )
        for path in self._taken():
            with path.open() as lines:
                for number, line in enumerate(lines, start=1):
                    try:
                        yield _from_line(line)
                    except (ValueError, KeyError, TypeError, AttributeError):
                        raise WrongSetup(f"Line {number} of {path} is damaged. Mend or delete it.") from None

    def forget_taken(self) -> None:
        for path in self._taken():
            path.unlink()

    def _taken(self) -> list[Path]:
        return sorted(self.set_aside_file.parent.glob("retrying-*.jsonl"))


def _as_line(message: Message, reason: str) -> str:
    # Bytes that are not UTF-8 become lone surrogates, which JSON's escapes keep.
    payload = message.payload.decode(errors="surrogateescape")
    at, topic = message.arrived_at.isoformat(), message.topic
    return json.dumps(
        {"at": at, "topic": topic, "reason": reason, "payload": payload, "is_retained": message.is_retained}
    )


def _from_line(line: str) -> Message:
    kept = json.loads(line)
    payload = kept["payload"].encode(errors="surrogateescape")
    return Message(kept["topic"], payload, datetime.fromisoformat(kept["at"]), kept["is_retained"])
