"""What all imports of rows share: every bad row named by its line, and all of a file stored or none."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from sqlalchemy import func
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.core.bulk import upsert
from app.core.database import Json
from app.core.errors import Invalid
from app.core.problems import explain
from app.costs.conditions import read_conditions
from app.costs.schemas import RATINGS, BadRow, ImportColumn, Imported, ImportOptions
from app.formats import limits
from app.formats.containers import Content
from app.formats.measures import Quantity, UnclearUnit, read_measure
from app.formats.options import ReadAs
from app.formats.record_headers import find_header
from app.formats.records import Holds, RecordReader, field_name
from app.formats.skips import Skips

Row = TypeVar("Row", bound=BaseModel)
_LISTED = 100
_SHOWN_ROWS = 5
_HOLDS: dict[str, Holds] = {
    "year": "recent year",
    "cost": "money",
    "deck_area_m2": "area",
    "length_m": "length",
    "span_m": "length",
    "daily_traffic": "count",
    **dict.fromkeys(("year_built", "year_rebuilt", "traffic_year"), "year"),
    **dict.fromkeys((*RATINGS, "gdp_growth", "latitude", "longitude", "truck_percent"), "number"),
}
# A heading that is one of these with a unit needs no mapping.
_MEASURED: dict[str, tuple[str, Quantity]] = {
    "deck_area_m2": ("deck area", "area"),
    "length_m": ("length", "length"),
    "span_m": ("span", "length"),
}


class Import:
    """The rows of one file that were refused."""

    def __init__(
        self, options: ImportOptions, read_as: ReadAs, row_word: str = "Line", skips: Skips | None = None
    ) -> None:
        self.options, self.read_as, self.row_word = options, read_as, row_word
        self._skips = skips or Skips()
        self._bad_rows: list[BadRow] = []
        self.bad_count = 0
        self.columns: list[ImportColumn] = []

    def note_items(self, headers: Sequence[str], items: Mapping[str, str]) -> None:
        """For an NBI file. `items` gives the header of each one that is read."""
        read = {header: item for item, header in items.items()}
        self.columns = [
            ImportColumn(header=header, use="field" if header in read else "ignored", field=read.get(header))
            for header in headers
        ]

    def refuse(self, line: int, reason: str) -> None:
        self.bad_count += 1
        self._bad_rows.append(BadRow(line=line, reason=reason))
        if len(self._bad_rows) > 10 * _LISTED:
            self._keep_first()

    def refuse_contradiction(self, line: int, first_line: int, what: str) -> None:
        self.refuse(line, f"{self.row_word.lower()} {first_line} has the same {what}, with other values.")

    def _keep_first(self) -> None:
        self._bad_rows = sorted(self._bad_rows, key=lambda row: row.line)[:_LISTED]

    def valid(self, schema: type[Row], line: int, record: Mapping[str, object]) -> Row | None:
        try:
            return schema.model_validate(record)
        except ValidationError as error:
            self.refuse(line, explain(error, with_input=True).removeprefix("body: "))
            return None

    def check(self) -> None:
        self._keep_first()
        if self._bad_rows and not (self.options.skip_invalid or self.options.preview):
            listed = " ".join(f"{self.row_word} {row.line}: {row.reason}" for row in self._bad_rows[:10])
            raise Invalid(
                f"Nothing was stored. Bad rows: {self.bad_count}. {listed} Mend them, or pass "
                "skip_invalid=true."
            )

    def outcome(self, total: int, known: int) -> Imported:
        unread = [each for each in self._skips.entries() if each.what == "rows"]
        dropped = [BadRow(line=each.line or 0, reason=each.reason) for each in unread]
        return Imported(
            created=total - known,
            updated=known,
            skipped=self.bad_count + sum(each.count for each in unread),
            bad_rows=(self._bad_rows + dropped)[:_LISTED],
            ignored_columns=[],
            columns=self.columns,
            read_as=self.read_as,
        )


class TableImport(Import, Generic[Row]):
    """A table in our columns. `aliases` gives other headings for a field that has no column of its own."""

    def __init__(
        self,
        content: Content,
        options: ImportOptions,
        schema: type[Row],
        aliases: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._schema, self._aliases = schema, aliases or {}
        self._keeps_further = schema.model_config.get("extra") == "allow"
        fields = {name: _HOLDS.get(name, "text") for name in schema.model_fields}
        stated = options.mapping or {}
        known = {*fields, *map(field_name, (*stated, *stated.values()))}.union(*self._aliases.values())
        settings = find_header(content, options, lambda heading: field_name(heading) in known)
        table = content.table(settings)
        super().__init__(options, table.read_as, table.row_word, table.skips)

        ignored = {table.find(header, "ignore") for header in options.ignore}
        headings = [heading for index, heading in enumerate(table.names) if index not in ignored]
        taken = {*map(field_name, (*stated, *stated.values()))}
        named = {*map(field_name, headings)}
        mapping: dict[str, str] = {}
        for heading in headings:
            name = None if field_name(heading) in taken else self._field_of(heading)
            if name in fields and name not in taken | named:
                mapping.setdefault(name, heading)
        kept_columns = len(table.names) if self._keeps_further else 1
        most = min(limits.HELD_RECORDS, limits.HELD_RECORD_CELLS // kept_columns)
        self.reader = RecordReader(table, settings, fields, mapping | stated, most_held=most, ignored=ignored)
        self.columns = [self._column(index, index in ignored) for index in range(len(table.names))]
        self._missing: list[str] = []
        self._first_rows: list[Json] = []
        required = [name for name, spec in schema.model_fields.items() if spec.is_required()]
        self.require(*(name for name in required if not getattr(options, name, None)))

    def _column(self, index: int, is_ignored: bool) -> ImportColumn:
        header, name = self.reader.table.names[index], self.reader.names[index]
        column = ImportColumn(header=header, use="ignored", examples=self.reader.examples(index))
        if name in self._schema.model_fields:
            column.use, column.field, column.unit = "field", name, self.reader.converted.get(name)
        elif self._keeps_further and not is_ignored:
            column.use = "further"
        return column

    def require(self, *fields: str) -> None:
        if self.options.preview:
            self._missing += [name for name in fields if name not in self.reader.names]
        else:
            self.reader.require(*fields)

    def _field_of(self, heading: str) -> str | None:
        for name, aliases in self._aliases.items():
            if field_name(heading) in aliases:
                return name
        # A record's own `Length (ft)` stays the further column that its models know.
        for name in ("deck_area_m2",) if self._keeps_further else _MEASURED:
            subject, quantity = _MEASURED[name]
            try:
                measure = read_measure(heading, quantity)
            except UnclearUnit:
                continue
            if measure.words and measure.subject == subject:
                return name
        return None

    def rows(self) -> list[tuple[int, Row]]:
        if self._missing:
            return []
        fields = self._schema.model_fields
        defaults = self.options.model_dump(
            include={"currency", "condition_scale"} & set(fields), exclude_none=True
        )
        rated = [name for name in RATINGS if name in fields and name in self.reader.names]
        rows = []
        for line, record in self.reader:
            read_conditions(record, rated)
            if row := self.valid(self._schema, line, defaults | record):
                rows.append((line, row))
        self._first_rows = [row.model_dump(mode="json", exclude_none=True) for _, row in rows[:_SHOWN_ROWS]]
        return rows

    def distinct(self, rows: list[tuple[int, Row]], key: Callable[[Row], Any], what: str) -> dict[Any, Row]:
        """A row may be repeated, but not contradicted."""
        first: dict[Any, tuple[int, Row]] = {}
        for line, row in rows:
            first_line, first_row = first.setdefault(key(row), (line, row))
            if first_row is not row and first_row != row:
                self.refuse_contradiction(line, first_line, what)
        return {own: row for own, (_, row) in first.items()}

    def outcome(self, total: int, known: int) -> Imported:
        outcome = super().outcome(total, known)
        outcome.converted = self.reader.converted
        outcome.ignored_columns = [column.header for column in self.columns if column.use == "ignored"]
        outcome.fields = list(self._schema.model_fields)
        outcome.missing_fields, outcome.first_rows = self._missing, self._first_rows
        return outcome


def complete_bridges(session: Session, facts: dict[str, Json]) -> None:
    """Create the bridges that are unknown, and fill in what the others lack. All have the same keys."""
    upsert(session, Bridge, [{"id": bridge} | own for bridge, own in facts.items()], merge=func.coalesce)
