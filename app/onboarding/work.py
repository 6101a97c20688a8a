"""The job that profiles a bridge, trains what is fit for it, and puts that live."""

from dataclasses import dataclass, replace
from itertools import count

from sqlalchemy.orm import Session

from app.analysis.core.errors import UnusableData
from app.analysis.core.progress import Progress, part_of
from app.analysis.profiling.periods import Record
from app.bridges.service import get_bridge, lock_bridge
from app.core.database import Database, Json, insert
from app.core.errors import Invalid
from app.core.times import EARLIEST
from app.durations import DAY, HOUR
from app.jobs.leases import Commit
from app.jobs.tables import Job
from app.models.kind import Product
from app.models.service import live_versions, lock_model, set_live
from app.models.tables import Model
from app.models.training import add_live_version
from app.monitors.requests import baseline_starts, resolve, resolved_range
from app.monitors.schemas import MonitorRequest
from app.monitors.training import train_version
from app.onboarding.drafts import SERVICE, Draft, before_steps, draft_for, revised, with_channels
from app.onboarding.outcome import describe_outcome
from app.onboarding.rounds import offer_due_at
from app.onboarding.schemas import Order
from app.onboarding.tables import Onboarding
from app.profiles.service import shortfall, unfit_channels
from app.profiles.survey import Survey, survey_record
from app.reports.wording import Clock

_SUFFIXES = {"deflection": "responses", "frequency": "frequencies"}


@dataclass(frozen=True)
class _Trained:
    draft: Draft
    product: Product


def watch(database: Database, job: Job, progress: Progress) -> Commit:
    progress(0, "profiling")
    with database.read() as session:
        plan = _Plan(session, job.bridge or "", Order.model_validate(job.payload))
    share, trained = 0.95 / max(len(plan.drafts), 1), []
    for number, draft in enumerate(plan.drafts):
        if result := plan.train(database, draft, part_of(progress, 0.05 + number * share, share, "")):
            trained.append(result)
    return lambda session: plan.store(session, trained)


class _Plan:
    """A response that a live model watches stays with it, or a second call could take a change for normal.

    Only a stated period or role has the models that watching made trained again.
    """

    def __init__(self, session: Session, bridge_id: str, order: Order) -> None:
        bridge, known = get_bridge(session, bridge_id, SERVICE), session.get(Onboarding, bridge_id)
        self.bridge, self.order, self.clock = bridge_id, order, Clock.of(bridge)
        self.seen_revisions = bridge.revision, bridge.channels_revision
        self.drafts: list[Draft] = []
        # Each is the end of a sentence about its channel.
        self.left_out: dict[str, str] = {}
        self.waiting: dict[str, int] = {}
        self.failed: set[str] = set()
        # Own models whose responses are planned anew, or have all been given another role.
        self.retired: dict[str, MonitorRequest] = {}
        self.seen_reading = EARLIEST
        if survey := survey_record(session, bridge_id):
            self.seen_reading = survey.grid.time(len(survey.grid) - 1)
            self._draw_up(session, survey, list(known.models) if known else [])

    def _draw_up(self, session: Session, survey: Survey, own: list[str]) -> None:
        order = self.order
        record = Record(survey.grid, survey.profiles, order.start, order.end)
        live = {each.model: MonitorRequest(**each.request) for each in live_versions(session, self.bridge)}
        for model in [name for name in own if name in live] if order.only is None else []:
            draft = revised(model, live[model], record)
            if (order.start, order.end) != (None, None) or (draft and not draft.request.targets):
                self.retired[model] = live.pop(model)
            elif draft:
                self.drafts.append(draft)

        self.left_out = {name: each.reason for name, each in survey.profiles.items() if each.role == "unused"}
        self.left_out |= unfit_channels(survey, record, self.clock)
        taken = {name for request in live.values() for name in request.targets} | set(self.left_out)
        responses = [name for name in record.having("response") if name not in taken]
        if order.only is not None:
            responses = [name for name in responses if name in order.only]
        baselines = baseline_starts(session, self.bridge, responses)
        cohorts = record.cohorts({name: baselines.get(name, EARLIEST) for name in responses})
        self.waiting = cohorts.waiting
        self.drafts += [draft_for(self.bridge, record, cohort, self.clock) for cohort in cohorts.ready]
        # These reasons only show for the channels that end up in no live model.
        for name in [name for name in record.sound if name not in {*responses, *taken}]:
            if survey.profiles[name].role == "response":
                self.left_out[name] = "is no longer watched"
            elif live or self.drafts:
                self.left_out[name] = "worked for too little of the training period, or suits no response"
            elif not self.waiting:
                self.left_out[name] = "is an input, with no response to explain"

    def train(self, database: Database, draft: Draft, progress: Progress) -> _Trained | None:
        """Without the responses that turn out to be unusable."""
        while draft.request.targets:
            try:
                with database.read() as session:
                    final = before_steps(session, draft, self.clock)
                    final = replace(final, request=resolve(session, final.request, SERVICE))
                return _Trained(final, train_version(database, "", final.request, progress))
            except (UnusableData, Invalid) as error:
                targets, culprit = draft.request.targets, getattr(error, "target", None)
                failed = [culprit] if culprit in targets else targets
                self.failed.update(failed)
                self.left_out |= dict.fromkeys(failed, f"could not be trained. {str(error).rstrip('.')}")
                others = [name for name in targets if name not in failed]
                draft = replace(draft, request=with_channels(draft.request, {"targets": others}))
        return None

    def store(self, session: Session, trained: list[_Trained]) -> Json:
        lock_bridge(session, self.bridge)
        known = session.get(Onboarding, self.bridge)
        own = dict(known.models) if known else {}
        renewed = {name for each in trained for name in each.draft.request.targets}
        unlearned = self.failed.union(self.waiting)
        for name, request in self.retired.items():
            # A period that yields nothing mustn't leave a bridge unwatched.
            is_needed = renewed.isdisjoint(request.targets) and not unlearned.isdisjoint(request.targets)
            model = lock_model(session, name, self.bridge)
            if model and not is_needed:
                set_live(session, model, None)
        periods = {}
        for each in trained:
            request, product = each.draft.request, each.product
            model = self._model_for(session, each.draft, own)
            results = product.results.model_dump(mode="json")
            stored = request.model_dump(mode="json")
            add_live_version(session, model, "train", stored, product.files, results, product.data_hash)
            own[model.name], periods[model.name] = offer_due_at(*resolved_range(request)), each.draft.period
        session.flush()

        waiting = {name: shortfall(missing) for name, missing in self.waiting.items()}
        outcome = describe_outcome(session, self.bridge, periods, waiting, self.left_out, known)
        wait = min(self.waiting.values(), default=DAY if outcome.state == "waiting" else None)
        only = [each.channel for each in outcome.waiting] if outcome.watched else None
        session.merge(
            Onboarding(
                bridge=self.bridge,
                order=self.order.model_copy(update={"only": only}).model_dump(),
                outcome=outcome.model_dump(mode="json"),
                models=own,
                offer_at=min(filter(None, own.values()), default=None),
                ready_at=None if wait is None else self.seen_reading + max(wait - HOUR, 1),
                seen_reading=self.seen_reading,
                seen_revision=self.seen_revisions[0],
                seen_channels_revision=self.seen_revisions[1],
            )
        )
        return outcome.model_dump(mode="json")

    def _model_for(self, session: Session, draft: Draft, own: dict[str, int | None]) -> Model:
        """The one that it replaces, an own one that isn't live, or a new one."""
        kind = draft.request.kind
        for name in [draft.replaces] if draft.replaces else own:
            model = lock_model(session, name, self.bridge)
            if model and model.kind == kind and (draft.replaces or model.live_version is None):
                return model
        stem = f"{self.bridge[:180]}-{_SUFFIXES[kind]}"
        for number in count(1):
            name = f"{stem}-{number}" if number > 1 else stem
            create = insert(session, Model).values(name=name, kind=kind, bridge=self.bridge)
            if session.scalar(create.on_conflict_do_nothing().returning(Model.name)):
                break
        return session.get_one(Model, name)
