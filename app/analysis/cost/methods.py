from functools import partial

from app.analysis.cost.auto import fit_auto
from app.analysis.cost.method import CostMethod
from app.analysis.cost.paper import fit_paper_method

METHODS: dict[str, CostMethod] = {
    "auto": fit_auto,
    "ann": partial(fit_paper_method, "ann"),
    "cnn": partial(fit_paper_method, "cnn"),
    "quadratic": partial(fit_paper_method, "quadratic"),
}
