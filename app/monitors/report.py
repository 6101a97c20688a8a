"""The report of a deflection or frequency version."""

import numpy as np
from sqlalchemy.orm import Session

from app.analysis.core.cycles import power_by_period, thinned
from app.analysis.core.grid import rows_in
from app.analysis.core.trailing import trailing_mean
from app.analysis.training.train import HeldOut
from app.bridges.tables import Bridge
from app.core.times import parse_duration
from app.durations import HOUR, SECOND
from app.models.service import version_files
from app.monitors.requests import QUANTITIES, resolved_range
from app.monitors.schemas import MonitorVersion
from app.readings.channels import all_channels
from app.readings.service import window_means
from app.reports.page import Chart, Mark, Section, Table, chart, scatter, series, shown
from app.reports.wording import Clock, lasting, with_unit

_FINDINGS = {
    "step": "A lasting step; the level after it is taken as normal",
    "trend": "A creep; the level at its end is taken as normal, and more of it counts as an offset",
    "spikes": "Spikes",
    "stuck": "Stuck readings",
    "absurd": "Impossible readings",
    "disagrees": "Disagrees with its neighbours",
    "unused": "Constant or nearly empty, so not used",
}


def monitor_report(session: Session, version_id: int, version: MonitorVersion) -> list[Section]:
    held_out = HeldOut.from_files(version_files(session, version_id, "held_out"), "held_out")
    bridge = session.get_one(Bridge, version.bridge)
    clock = Clock.of(bridge)
    # A unit that was stated after training counts too.
    units = {name: each.unit for name, each in all_channels(session, bridge.id).items() if each.unit}
    version = version.model_copy(update={"units": version.units | units})
    found = [
        (f.channel, _FINDINGS[f.kind], clock.minute(f.start), clock.minute(f.end), f.rows, f.size)
        for f in version.findings
    ]
    learned = (
        f"The model learned from means over {lasting(parse_duration(version.interval))}, from "
        f"{clock.minute(version.trained_from)} until {clock.minute(version.trained_until)}."
    )
    verdict = "No faulty readings, lasting steps or trends were found in that period."
    if found:
        verdict = "What is listed here was left out of training."
    findings = Table("Findings", ["Channel", "What", "From", "Until", "Rows", "Size"], found)
    sections = [Section(bridge.name or f"Bridge {bridge.id}", [learned, verdict], [findings])]
    for name in version.metrics:
        section = _target(version, name, held_out, clock)
        sections.append(section)
        if QUANTITIES[version.kind].has_two_scales:
            section.charts += _two_scale_charts(session, version, name, held_out, clock.zone)
    return sections


def _unit(version: MonitorVersion, name: str) -> str:
    return version.units[name] or QUANTITIES[version.kind].unit or ""


def _amount(value: float, unit: str) -> str:
    return with_unit(shown(value), unit)


def _label(what: str, unit: str, power: str = "") -> str:
    return f"{what} ({unit}{power})" if unit else what


def _target(version: MonitorVersion, name: str, held_out: HeldOut, clock: Clock) -> Section:
    metrics = version.metrics[name]
    detection = version.detection[name]
    unit = _unit(version, name)
    measured, control, width = held_out.measured[name], held_out.control[name], held_out.half_width[name]
    fitness = version.fitness[name]
    found_after = max(detection.step_found_after_hours * HOUR, parse_duration(version.interval))
    sentences = [
        f"This model is {fitness.verdict}. {fitness.reason}",
        f"On {metrics.rows:,} rows that it had not seen ({clock.day(metrics.start)} to "
        f"{clock.day(metrics.end)}), its typical error was {_amount(metrics.rmse, unit)} (RMSE). It flagged "
        f"{metrics.flagged_share:.1%} of those rows.",
        f"A lasting step of {_amount(detection.smallest_step, unit)} rings 9 times in 10, typically after "
        f"{lasting(found_after)}, and a drift of "
        f"{_amount(detection.smallest_drift_per_day, unit)} a day within a week. Slower movement rings "
        "once it passes the tolerance. A single row is at first flagged beyond "
        f"±{_amount(detection.limit, unit)}.",
        *version.notes[name],
    ]
    band = (series("Limits", control + width, "upper"), series("Lower", control - width, "lower"))
    charts = [
        chart(
            "Fit over the unseen period",
            "",
            unit,
            held_out.times / SECOND,
            series("Measured", measured),
            series("Control value", control),
            *band,
            zone=clock.zone,
        ),
        scatter(
            "Control value against measurement",
            _label("Measured", unit),
            _label("Control value", unit),
            measured,
            control,
            is_comparison=True,
        ),
    ]
    for curve in version.learning_curves[name]:
        lines = [series("Training", curve.training_rmse), series("Validation", curve.validation_rmse)]
        charts.append(
            chart(
                f"Learning curve, {curve.name}",
                "Training time (s)",
                _label("RMSE", unit),
                curve.seconds,
                *lines,
                logY=True,
            )
        )
    for scale in version.lasso[name]:
        mse = np.array(scale.mse[::-1])
        error = np.array(scale.standard_error[::-1])
        lines = [
            series("Cross-validated", mse),
            series("One standard error", mse + error, "upper"),
            series("Lower", mse - error, "lower"),
        ]
        chosen: list[Mark] = [{"start": scale.penalty, "label": "chosen"}]
        charts.append(
            chart(
                f"λ curve, {scale.scale} model",
                _label("λ", unit),
                _label("MSE", unit, "²"),
                scale.penalties[::-1],
                *lines,
                logX=True,
                marks=chosen,
            )
        )
    return Section(name, sentences, _tables(version, name, unit), charts)


def _tables(version: MonitorVersion, name: str, unit: str) -> list[Table]:
    own = version.metrics[name]
    methods = [
        (c.method, c.recipe, c.features, c.mae, c.mse, c.rmse, c.max_error, c.r2)
        for c in version.comparison[name]
    ]
    alone = (own.mae, own.mse, own.rmse, own.max_error, own.r2)
    methods = methods or [(version.method, version.request.options.recipe, "selected", *alone)]
    candidates = sorted(version.candidates[name], key=lambda each: (-each.weight, each.rmse))
    return [
        Table(
            _label("Errors on the unseen rows", unit),
            ["Method", "Recipe", "Features", "MAE", "MSE", "RMSE", "Largest", "R²"],
            methods,
        ),
        Table(
            f"The leading candidates of {len(candidates)}",
            ["Candidate", _label("Validation RMSE", unit), "Weight"],
            [(c.name, c.rmse, c.weight) for c in candidates[:10]],
        ),
        Table(
            "Temperature components",
            ["Component", "Share of gain", "Share of variance", "Kept"],
            [
                (c.component, c.gain_share, c.variance_share, "yes" if c.kept else "no")
                for c in version.components[name][:10]
            ],
            bars=1,
        ),
        Table(
            "Architectures by η",
            ["Layers", "Units", "Seconds", "Validation MSE", "η"],
            [(a.layers, a.units, a.seconds, a.validation_mse, a.eta) for a in version.architectures[name]],
        ),
        *(
            Table(
                f"The {scale.scale} model keeps {len(scale.terms)} of {scale.columns:,} terms",
                ["Strongest terms", _label("Effect of one σ", unit)],
                [(t.name, t.weight) for t in scale.terms[:15]],
            )
            for scale in version.lasso[name]
        ),
    ]


def _two_scale_charts(
    session: Session, version: MonitorVersion, name: str, held_out: HeldOut, zone: str
) -> list[Chart]:
    step = parse_duration(version.interval)
    unit = _unit(version, name)
    detection = version.detection[name]
    residual = held_out.measured[name] - held_out.control[name]
    raw = held_out.measured[name] - np.nanmean(held_out.measured[name])
    low, high = np.nanquantile([raw, residual], [0.001, 0.999])
    edges = np.linspace(low, high, 50)
    counts = [
        series(label, np.histogram(values[~np.isnan(values)], edges)[0])
        for label, values in (("Raw, about its mean", raw), ("Residual", residual))
    ]
    charts = [
        chart(
            "Raw against residual spread",
            _label("Deviation", unit),
            "Rows",
            (edges[1:] + edges[:-1]) / 2,
            *counts,
        )
    ]

    start, end = resolved_range(version.request)
    (history,) = window_means(session, version.bridge, (name,), start, end, step)
    if np.sum(~np.isnan(history)) >= 16:
        periods, power = power_by_period(history, step / HOUR)
        some = thinned(periods, power, 600)[::-1]
        cycles: list[Mark] = [{"start": 24, "label": "day"}, {"start": 8_766, "label": "year"}]
        charts.append(
            chart(
                "Spectrum by period",
                "Period (h)",
                _label("Power", unit, "²"),
                periods[some],
                series("Power", power[some] + 1e-30),
                logX=True,
                logY=True,
                marks=cycles,
            )
        )

    annual = trailing_mean(residual, rows_in(24, step))[0] + 0 * residual
    for scale, values, limit in (
        ("daily", residual - annual, detection.limit),
        ("annual", annual, detection.shift_limit or np.nan),
    ):
        limits = (
            series(label, np.full(len(values), sign * limit), "limit")
            for label, sign in (("Upper limit", 1), ("Lower limit", -1))
        )
        charts.append(
            chart(
                f"Control chart, {scale} scale, with an ordinary row's limits",
                "",
                _label("Residual", unit),
                held_out.times / SECOND,
                series("Residual", values),
                *limits,
                zone=zone,
            )
        )
    return charts
