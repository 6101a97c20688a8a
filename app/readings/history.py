"""What a bridge's earlier readings tell the reader of its next file."""

import numpy as np
from sqlalchemy import select

from app.arrays import FloatArray
from app.core.database import Database
from app.formats.receiver import Receiver
from app.readings import codec, datasets, holding
from app.readings.blocks import IS_RAW, IS_VISIBLE
from app.readings.tables import Block, Channel, Dataset

_RECENT_BLOCKS = 20
_RECENT_UPLOADS = 500


class History(Receiver):
    """Each question is a read of its own, since most files raise none."""

    def __init__(
        self, database: Database, bridge: str, insists_on_zone: bool = False, holds_all_rows: bool = False
    ) -> None:
        self._database, self._bridge = database, bridge
        self.insists_on_zone, self.holds_all_rows = insists_on_zone, holds_all_rows

    def recent_values(self, channel: str) -> FloatArray:
        own = (Block.bridge == self._bridge) & (Block.channel == channel) & IS_VISIBLE & IS_RAW
        latest = select(Block.data).outerjoin(Dataset).where(own).order_by(Block.end.desc())
        with self._database.read() as session:
            blocks = session.scalars(latest.limit(_RECENT_BLOCKS)).all()
            held = holding.values(session, self._bridge, [channel])
        recent = (*(codec.decode(data, False) for data in blocks), *held.values())
        return np.concatenate([np.empty(0), *(each.values for each in recent)])

    def channel_groups(self) -> dict[str, str | None]:
        uploads = datasets.published(self._bridge, "upload").with_only_columns(Dataset.report)
        with self._database.read() as session:
            names = session.scalars(select(Channel.name).where(Channel.bridge == self._bridge)).all()
            reports = session.scalars(uploads.order_by(Dataset.id.desc()).limit(_RECENT_UPLOADS)).all()
        groups: dict[str, str] = {}
        for report in reversed(reports):
            groups |= report["read_as"].get("groups", {})
        return {name: groups.get(name) for name in names}
