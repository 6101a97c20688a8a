"""Reports as one workbook, with times on each bridge's own clock."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import pyarrow as pa

from app.formats.workbook_export import export_workbook
from app.period_reports.schemas import BridgeReport
from app.reports.wording import Clock

Row = dict[str, object]


def as_workbook(reports: Sequence[BridgeReport]) -> bytes:
    sheets = {}
    for title, rows_of in (
        ("Verdict", _verdict),
        ("Incidents", _incidents),
        ("Responses", _responses),
        ("Channels", _channels),
        ("Sensors to visit", _visits),
    ):
        rows = [
            {"Bridge": report.name} | {name: _cell(value, report) for name, value in row.items()}
            for report in reports
            for row in rows_of(report)
        ]
        sheets[title] = pa.Table.from_pylist(rows or [{"Bridge": "None in this period"}])
    return export_workbook(sheets)


def _cell(value: object, report: BridgeReport) -> object:
    return Clock(report.timezone).local(value).replace(tzinfo=None) if isinstance(value, datetime) else value


def _verdict(report: BridgeReport) -> Iterator[Row]:
    yield {
        "Id": report.bridge,
        "Verdict": report.headline,
        "Remarks": " ".join(report.remarks),
        "From": report.start,
        "Until": report.end,
        "Zone of all times": report.timezone,
        "Availability (%)": round(100 * report.availability, 1),
    }


def _incidents(report: BridgeReport) -> Iterator[Row]:
    for each in report.incidents:
        yield {
            "Incident": each.id,
            "Began": each.started_at,
            "Kind": each.kind,
            "Severity": each.severity,
            "Went on at the end": "yes" if each.goes_on else "no",
            "What happened": " ".join(each.what),
            "What was done": " ".join(each.done),
        }


def _responses(report: BridgeReport) -> Iterator[Row]:
    units = {each.name: _unit(each.unit, each.is_unit_assumed) for each in report.channels}
    for each in report.standings:
        yield {
            "Response": each.channel,
            "Unit": units[each.channel],
            "Offset": each.offset,
            "Offset ± (95%)": each.offset_margin,
            "Rate a day": each.rate_per_day,
            "Rate ± (95%)": each.rate_margin,
            "Tolerance": each.tolerance,
            "As of": each.time,
            "Baseline": each.baseline_at,
            "Model": f"{each.model}, version {each.version}",
            "The model is": each.fitness,
        }


def _channels(report: BridgeReport) -> Iterator[Row]:
    for each in report.channels:
        yield {
            "Channel": each.name,
            "Device or pier": each.group,
            "Quantity": each.quantity,
            "Unit": _unit(each.unit, each.is_unit_assumed),
            "Use": "watched" if each.is_watched else "input" if each.is_input else None,
            "Availability (%)": round(100 * each.availability, 1),
            "Lowest": each.lowest and each.lowest.value,
            "Lowest at": each.lowest and each.lowest.at,
            "Highest": each.highest and each.highest.value,
            "Highest at": each.highest and each.highest.at,
        }


def _unit(unit: str | None, is_assumed: bool) -> str | None:
    return f"{unit} (assumed)" if is_assumed else unit


def _visits(report: BridgeReport) -> Iterator[Row]:
    return ({"Sensor": each.device, "Why": " ".join(each.reasons)} for each in report.visits)
