from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    Json,
    PlainSerializer,
    Strict,
    StrictBool,
    StringConstraints,
    model_validator,
)

from app.analysis.cost.classes import check_condition, scale_name, scale_points
from app.bridges.schemas import BridgeFacts, HighwayGrade
from app.core.bodies import FILE_BODY
from app.core.http import Input, Name, Note, Output
from app.formats.options import FileSettings, ReadAs


def _exact(amount: Decimal) -> float | str:
    """A JSON number where a double holds it exactly, which is up to 15 digits."""
    return float(amount) if Decimal(repr(float(amount))) == amount else f"{amount:f}"


Year = Annotated[int, Field(ge=1800, le=2300)]
Size = Annotated[float, Field(ge=1e-3, le=1e8)]
Currency = Annotated[
    str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^\s*[A-Za-z]{3}\s*$")
]
Money = Annotated[Decimal, Field(ge=0, lt=10**20), PlainSerializer(_exact, when_used="json")]
_Cell = Annotated[FiniteFloat, Strict()] | StrictBool | Note
Further = Annotated[_Cell, Field(union_mode="left_to_right")]
AnyScale = Annotated[
    str,
    Field(max_length=100, examples=["nbi", "jtg_class", "jtg_score", "best=1 poor=3 worst=4"]),
    AfterValidator(scale_name),
]


COMPONENTS = ("deck_rating", "superstructure_rating", "substructure_rating", "culvert_rating")
RATINGS = ("condition", *COMPONENTS)


def _check_rating(name: str, rating: float, scale: str | None) -> None:
    if scale is None:
        raise ValueError("a condition needs its `condition_scale`: jtg_class, jtg_score, nbi or your own")
    check_condition(name, rating, scale)


def _check_condition(row: Any) -> Any:
    if row.condition is not None:
        _check_rating("condition", row.condition, row.condition_scale)
    return row


class Work(BaseModel):
    """A job, done or planned. Further fields are kept, and can be factors."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True)
    __pydantic_extra__: dict[str, Further | None]

    record_id: Name | None = None
    bridge: Name | None = None
    project: Name | None = None
    year: Year
    currency: Currency | None = None
    deck_area_m2: Size | None = None
    condition: float | None = None
    condition_scale: AnyScale | None = None
    highway_grade: HighwayGrade | None = None
    gdp_growth: float | None = Field(None, ge=-100, le=200, description="Per cent")
    year_built: int | None = Field(None, ge=0, le=2300)
    length_m: Size | None = None
    span_m: Size | None = None
    superstructure: Name | None = None
    location: Name | None = None
    work_type: Name | None = None
    complete: bool | None = None

    _condition_is_on_its_scale = model_validator(mode="after")(_check_condition)


class Record(Work):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"bridge": "b1", "year": 2021, "cost": 184000.5, "currency": "EUR", "deck_area_m2": 920}
            ]
        }
    )

    cost: Money = Field(description="The total, in that year's money")
    currency: Currency


class InspectionIn(BaseModel):
    """The last three fill in what isn't yet known of the bridge."""

    model_config = ConfigDict(allow_inf_nan=False)

    bridge: Name
    year: Year
    condition: float | None = Field(None, description="Default: that of the worst component")
    condition_scale: AnyScale | None = None
    deck_rating: float | None = None
    superstructure_rating: float | None = None
    substructure_rating: float | None = None
    culvert_rating: float | None = None
    year_built: int | None = Field(None, ge=0, le=2300)
    deck_area_m2: Annotated[float, Field(ge=0, le=1e8)] | None = None
    highway_grade: HighwayGrade | None = None

    @model_validator(mode="after")
    def _is_rated_on_its_scale(self) -> Self:
        values = vars(self)
        ratings = {name: values[name] for name in RATINGS if values[name] is not None}
        if not ratings:
            raise ValueError("`condition` is missing, and no component is rated")
        for name, rating in ratings.items():
            _check_rating(name, rating, self.condition_scale)
        if self.condition is None:
            worst = next(iter(scale_points(str(self.condition_scale))))
            self.condition = min(ratings.values(), key=lambda rating: abs(rating - worst))
        return self


class InspectionOut(Output):
    year: int
    condition: float
    condition_scale: str
    deck_rating: float | None
    superstructure_rating: float | None
    substructure_rating: float | None
    culvert_rating: float | None


class InventoryRow(BridgeFacts):
    model_config = ConfigDict(extra="ignore")

    bridge: Name


class ImportOptions(FileSettings):
    mapping: Json[dict[str, str]] | None = Field(
        None, description='Our names for your headers: {"cost": "Betrag"}'
    )
    currency: Currency | None = Field(None, description="For rows that name none")
    condition_scale: AnyScale | None = Field(None, description="For rows that name none")
    ignore: list[str] = Field([], description="Headers of columns to leave out")
    dry_run: bool = Field(False, description="Answer as an import would, but store nothing")
    preview: bool = Field(
        False, description="A dry run that reports missing columns and bad rows, instead of refusing them"
    )

    @property
    def stores(self) -> bool:
        return not (self.dry_run or self.preview)


class ImportColumn(BaseModel):
    header: str
    use: Literal["field", "further", "ignored"] = Field(description="A further column can be a factor")
    field: str | None = Field(None, description="Our name for it; in an NBI file, its item")
    unit: str | None = Field(None, description="The one that it is converted from")
    examples: list[str] = Field([], description="Its first cells")


class BadRow(BaseModel):
    line: int
    reason: str


class Imported(BaseModel):
    created: int
    updated: int
    skipped: int
    bad_rows: list[BadRow] = Field(description="The first 100 of the skipped")
    ignored_columns: list[str]
    columns: list[ImportColumn] = Field([], description="How each was understood")
    fields: list[str] = Field([], description="Those that `mapping` can name; none for an NBI file")
    missing_fields: list[str] = Field([], description="In a preview, required ones that have no column")
    first_rows: list[dict[str, Any]] = Field([], description="Up to five, as they were understood")
    converted: dict[str, str] = Field({}, description="By field, the unit that the file gave it in")
    outdated: int = Field(
        0, description="Of the updated, those known from a later NBI file. They gained only what they lacked"
    )
    prefixed: int = Field(0, description="NBI bridges whose id begins with their state's code")
    read_as: ReadAs


SeriesUnit = Literal["percent", "index"]


class SeriesIn(Input):
    values: dict[Year, FiniteFloat] = Field(min_length=1)
    unit: SeriesUnit | None = Field(None, description="Default: judged from the values")


class SeriesOut(Output):
    name: str
    unit: SeriesUnit
    values: dict[int, float]


def file_or_json(example: Any) -> dict[str, Any]:
    """The description of a body that is a file, or JSON like this."""
    row = {"type": "object"}
    schema = {"type": "array", "items": row} if isinstance(example, list) else row
    content = FILE_BODY["requestBody"]["content"] | {
        "application/json": {"schema": schema, "example": example}
    }
    return {"requestBody": {"required": True, "content": content}}
