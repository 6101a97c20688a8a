"""Lists in pages, by the last key seen, so that a page costs the same anywhere in the list."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, Field
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.errors import Invalid

Item = TypeVar("Item", bound=BaseModel)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass as `cursor` for the next page; null on the last")


@dataclass(frozen=True)
class Pager:
    limit: int
    cursor: str | None
    is_reversed: bool

    def rows(
        self, session: Session, query: Select[Any], key: InstrumentedAttribute[Any]
    ) -> tuple[list[Any], str | None]:
        if self.cursor is not None:
            last = self._last_seen(key.type.python_type)
            query = query.where(key < last if self.is_reversed else key > last)
        rows = list(
            session.scalars(query.order_by(key.desc() if self.is_reversed else key).limit(self.limit + 1))
        )
        if len(rows) <= self.limit:
            return rows, None
        rows.pop()
        return rows, urlsafe_b64encode(str(getattr(rows[-1], key.key)).encode()).decode().rstrip("=")

    def page(
        self, session: Session, query: Select[Any], key: InstrumentedAttribute[Any], item: type[Item]
    ) -> Page[Item]:
        rows, cursor = self.rows(session, query, key)
        return Page(items=[item.model_validate(row) for row in rows], next=cursor)

    def _last_seen(self, kind: type) -> Any:
        try:
            key = kind(urlsafe_b64decode(f"{self.cursor}==").decode())
        except ValueError:
            key = None
        if not key or (isinstance(key, int) and abs(key) >= 2**63):
            raise Invalid("The cursor is not one that this list gave. Pass `next` from the last page.")
        return key


async def _pager(
    limit: Annotated[int, Query(ge=1, le=10_000)] = 500,
    cursor: str | None = None,
    reverse: Annotated[bool, Query(description="Page from the end, such as newest first")] = False,
) -> Pager:
    return Pager(limit, cursor, reverse)


Paging = Annotated[Pager, Depends(_pager)]
