"""Which of a bridge's channels are computed from which, by formulas and by modal analyses."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.readings.schemas import Derivation
from app.readings.tables import Dataset, DerivedChannel


@dataclass(frozen=True)
class Lineage:
    """The sources of each, by its name."""

    formulas: dict[str, list[str]]
    analyses: dict[str, list[str]]

    @classmethod
    def of(cls, session: Session, bridge: str) -> "Lineage":
        formulas = select(DerivedChannel.name, DerivedChannel.sources).filter_by(bridge=bridge)
        results = select(Dataset).filter_by(bridge=bridge, kind="derived", state="published")
        analyses = {
            each.identity: Derivation.model_validate(each.options).sources
            for each in session.scalars(results)
        }
        return cls(dict(session.execute(formulas).all()), analyses)

    def analysis_of(self, channel: str) -> str | None:
        return next((name for name in self.analyses if channel.startswith(f"{name}.")), None)

    def upstream(self, names: Iterable[str]) -> set[str]:
        """These channels, and all that they are computed from."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.formulas.get(name) or self.analyses.get(self.analysis_of(name) or "", [])
        return found

    def downstream(self, name: str) -> list[str]:
        """The derived channels that are this one, or are computed from it."""
        return [each for each in self.formulas if name in self.upstream([each])]

    def formula_reading(self, names: Iterable[str]) -> tuple[str, str] | None:
        """A derived channel that reads one of these, and which."""
        wanted = set(names)
        pairs = ((name, source) for name, sources in self.formulas.items() for source in sources)
        return next((pair for pair in pairs if pair[1] in wanted), None)
