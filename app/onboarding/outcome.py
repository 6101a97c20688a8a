"""What is watched, what is left out, and why."""

from sqlalchemy.orm import Session

from app.analysis.profiling.periods import LEAST_DAYS
from app.models.service import live_versions
from app.monitors.requests import resolved_range
from app.monitors.schemas import MonitorRequest
from app.onboarding.schemas import Remark, WatchingModel, WatchOut
from app.onboarding.tables import Onboarding
from app.reports.wording import counted


def describe_outcome(
    session: Session,
    bridge: str,
    periods: dict[str, str],
    waiting: dict[str, str],
    left_out: dict[str, str],
    before: Onboarding | None,
) -> WatchOut:
    """`periods` explains each new version's period, by model. The two that follow are by channel."""
    earlier = WatchOut.model_validate(before.outcome).models if before else []
    explained = {(each.model, each.version): each.period for each in earlier}
    models = []
    for version in live_versions(session, bridge):
        request = MonitorRequest(**version.request)
        start, end = resolved_range(request)
        as_before = explained.get((version.model, version.number), "It was live already.")
        models.append(
            WatchingModel(
                model=version.model,
                version=version.number,
                kind=request.kind,
                is_new=version.model in periods,
                trained_from=start,
                trained_until=end,
                period=periods.get(version.model, as_before),
                targets=request.targets,
                inputs=request.roles.inputs,
            )
        )
    watched = list(dict.fromkeys(name for model in models for name in model.targets))
    used = {*watched, *(name for model in models for name in model.inputs)}

    def remarks(reasons: dict[str, str]) -> list[Remark]:
        return [
            Remark(channel=name, reason=f"It {why}.") for name, why in reasons.items() if name not in used
        ]

    outcome = WatchOut(
        bridge=bridge,
        state="watching" if watched else "waiting",
        summary="",
        watched=watched,
        models=models,
        waiting=remarks(waiting),
        left_out=remarks(left_out),
    )
    return outcome.model_copy(update={"summary": _summary(outcome, len(used) - len(watched))})


def _summary(outcome: WatchOut, inputs: int) -> str:
    waiting, left_out = len(outcome.waiting), len(outcome.left_out)
    if outcome.watched:
        sentences = [
            f"It watches {counted(len(outcome.watched), 'response')}, with {counted(inputs, 'input')}."
        ]
        if waiting:
            sentences.append(f"{counted(waiting, 'more response')} will follow, with enough readings.")
        if left_out:
            sentences.append(f"It leaves out {counted(left_out, 'channel')}.")
        return " ".join(sentences)
    if waiting:
        return "Its responses have too few readings. It starts by itself once there are enough."
    if left_out:
        return "No channel is a response that can be learned. State a channel's role, or send more readings."
    return f"There are no readings yet. It starts by itself once there are {LEAST_DAYS} days of them."
