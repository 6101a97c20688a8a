"""Which topics are listened to, and which bridge and channels each stands for."""

import re
import tomllib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
DEFAULT_TOPICS = ("spanwatch/{bridge}", "spanwatch/{bridge}/{channel}")


class WrongSetup(Exception):
    """Something that only whoever started the command can mend."""


class Mapping(BaseModel):
    """In `bridge` and `channel`, `{name}` is that level of the topic, or else that field of the payload."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    topic: str
    bridge: str = "{bridge}"
    channel: str | None = None
    # Paths into the payload, where it has none of the known shapes. An empty `time` stands for its arrival.
    values: str | None = None
    time: str | None = None
    # Names or patterns of the fields to store.
    fields: list[str] = ["*"]
    unit: str | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        levels = self.filter.split("/")
        is_whole = all(level in ("+", "#") or not re.search(r"[+#{}\0]", level) for level in levels)
        if not self.topic or not is_whole or "#" in levels[:-1]:
            raise ValueError(f"in '{self.topic}', each {{name}} and + must be a whole level, and # the last")
        if "bridge" not in self.model_fields_set and "{bridge}" not in self.topic:
            raise ValueError(f"'{self.topic}' names no bridge. Put {{bridge}} into it, or set `bridge`")
        return self

    @cached_property
    def filter(self) -> str:
        return PLACEHOLDER.sub("+", self.topic)

    def match(self, topic: str) -> dict[str, str] | None:
        """The named levels, if this is one of its topics."""
        if not _covers(self.filter, topic):
            return None
        pairs = zip(self.topic.split("/"), topic.split("/"), strict=False)
        return {own[1:-1]: level for own, level in pairs if own.startswith("{")}


def _covers(wide: str, narrow: str) -> bool:
    """Whether a filter matches a topic, or all that another filter does."""
    wanted, given = wide.split("/"), narrow.split("/")
    if wanted[-1] == "#":
        wanted, given = wanted[:-1], given[: len(wanted) - 1]
    if len(wanted) != len(given) or "#" in given:
        return False
    return all(own in ("+", level) for own, level in zip(wanted, given, strict=True))


def filters_for(mappings: Sequence[Mapping]) -> list[str]:
    """Without those that another covers, since a broker may send a message once for each that it matches."""
    filters = list(dict.fromkeys(each.filter for each in mappings))
    return [own for own in filters if not any(_covers(other, own) for other in filters if other != own)]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    topics: list[Mapping]


def read_mappings(file: Path | None, topics: Sequence[str]) -> list[Mapping]:
    try:
        stated = _File.model_validate(tomllib.loads(file.read_text("utf-8-sig"))).topics if file else []
        return [*stated, *(Mapping(topic=each) for each in topics or (() if stated else DEFAULT_TOPICS))]
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc'])) or 'topic'}: {each['msg']}." for each in error.errors())
        raise WrongSetup(" ".join(faults).replace("Value error, ", "")) from None
    except ValueError as error:
        raise WrongSetup(f"{file} is not TOML: {error}") from None
