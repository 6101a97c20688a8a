"""The cost kind of model."""

from collections.abc import Mapping

import numpy as np

from app.analysis.cost.methods import METHODS
from app.analysis.cost.model import CostModel
from app.analysis.cost.options import CommonCostOptions
from app.estimates.report import cost_report
from app.estimates.schemas import CostRequest, CostVersion
from app.estimates.training import resolve, train_version
from app.models.kind import Kind


def _load(files: Mapping[str, bytes]) -> CostModel:
    model = CostModel.from_files(files)
    # The first estimate imports LightGBM, which must not happen on the event loop.
    model.estimate(model.unknown_works(np.array([model.last_year], float)))
    return model


COST = Kind(
    methods={"cost": METHODS},
    common_options=CommonCostOptions,
    request=CostRequest,
    resolve=resolve,
    train=train_version,
    load=_load,
    version=CostVersion,
    report=cost_report,
)
