"""A table of cost records as the analysis takes them, without a database."""

import numpy as np
import pandas as pd

from app.analysis.cost.contract import CostProblem, Records
from app.analysis.cost.methods import METHODS
from app.analysis.cost.options import CostOptions
from app.costs.factors import GIVEN, FactorReader


def as_records(works, further=()):
    """`further` names the numeric columns that are factors too."""
    cells = works.astype(object).where(works.notna(), None)
    given = {name: cells[name].tolist() if name in works else [None] * len(works) for name in GIVEN}
    reader = FactorReader(dict.fromkeys(further, False), None)
    return Records(
        works["record_id"].to_numpy(object),
        pd.factorize(works.get("project", works["record_id"]))[0],
        reader.stated(given, cells[["year", *further]].to_dict("records")),
        np.log(works["cost"] / works["deck_area_m2"]).to_numpy(),
    )


def fit(records, method="auto", earlier=None, **options):
    return METHODS[method](CostProblem(records, 1, lambda *_: None), CostOptions(**options), earlier)
