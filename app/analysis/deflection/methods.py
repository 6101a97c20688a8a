from functools import partial

from app.analysis.deflection.auto import fit_auto
from app.analysis.deflection.mlr import fit_mlr
from app.analysis.deflection.networks import fit_network
from app.analysis.monitor.method import Method

METHODS: dict[str, Method] = {
    "auto": fit_auto,
    "mlr": fit_mlr,
    "bpnn": partial(fit_network, "bpnn"),
    "lstm": partial(fit_network, "lstm"),
    "nlstm": partial(fit_network, "nlstm"),
}
