from app.analysis.frequency.lasso import fit_lasso
from app.analysis.monitor.method import Method
from app.analysis.regression.auto import fit_regression

METHODS: dict[str, Method] = {
    "auto": fit_regression,
    "lasso": fit_lasso,
}
