import copy
import math

import numpy as np
import pytest
import torch

from app.analysis.control.networks.descent import Schedule
from app.analysis.control.networks.layers import NestedLayer, Network
from app.analysis.control.networks.paper_descent import PaperTrainer
from app.analysis.core.errors import UnusableData
from app.analysis.detection.monitor import Monitor
from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.monitors import train_deflection


def test_the_nested_cell_matches_a_case_worked_out_from_the_equations():
    from_x, from_h, bias = (0.5, -0.3, 0.8, 1.2), (0.1, 0.4, -0.6, 0.7), (0.0, 1.0, 0.2, -0.1)
    from_let_in, from_kept, inner_bias = (0.9, -0.2, 0.3, 1.1), (-0.5, 0.6, 0.25, 0.4), (0.1, 0.5, -0.3, 0.0)

    def sigmoid(z):
        return 1 / (1 + math.exp(-z))

    h = c = inner_c = 0
    expected = []
    for x in (1.0, -2.0, 0.5):
        i, f, o, g = (w * x + u * h + b for w, u, b in zip(from_x, from_h, bias, strict=True))
        let_in, kept = sigmoid(i) * g, sigmoid(f) * c
        ii, ff, oo, gg = (
            w * let_in + u * kept + b for w, u, b in zip(from_let_in, from_kept, inner_bias, strict=True)
        )
        inner_c = sigmoid(ff) * inner_c + sigmoid(ii) * math.tanh(gg)
        c = sigmoid(oo) * math.tanh(inner_c)
        h = sigmoid(o) * math.tanh(c)
        expected.append(h)

    layer = NestedLayer(1, 1)
    weights = {
        "from_input.weight": [[w] for w in from_x],
        "from_input.bias": bias,
        "from_hidden": [from_h],
        "inner": [from_let_in, from_kept],
        "inner_bias": inner_bias,
    }
    layer.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    assert layer(torch.tensor([[[1.0], [-2.0], [0.5]]])).flatten().tolist() == pytest.approx(
        expected, abs=1e-6
    )


def test_the_nested_layers_gradients_match_finite_differences():
    torch.manual_seed(0)
    layer, windows = NestedLayer(2, 3).double(), torch.randn(2, 4, 2, dtype=torch.float64, requires_grad=True)
    names, weights = zip(*layer.named_parameters(), strict=True)

    def run(windows, *weights):
        return torch.func.functional_call(layer, dict(zip(names, weights, strict=True)), windows)

    assert torch.autograd.gradcheck(run, (windows, *weights))


@pytest.fixture(scope="module")
def readings():
    return simulate_cable_stayed(seed=2, rows=2_000).readings


def test_the_search_keeps_the_architecture_with_the_best_eta(readings):
    trained = train_deflection(readings, "lstm", epochs=1, search={"layers": [1, 2], "units": [4, 16]})
    tried = trained.reports["D"].architectures
    assert sorted((a.layers, a.units) for a in tried) == [(1, 4), (1, 16), (2, 4), (2, 16)]
    best = min(tried, key=lambda a: a.seconds * a.validation_mse)
    stored = trained.monitor.targets[0].predictor
    assert (stored.layers, stored.units) == (best.layers, best.units) == (tried[0].layers, tried[0].units)


def test_one_request_gives_the_papers_table(readings):
    table = train_deflection(readings, compare=True, ablation=True, epochs=1, units=8).reports["D"].comparison
    papers = ["mlr", "bpnn", "lstm", "nlstm"]
    assert [(row.method, row.features) for row in table] == [
        *((method, "selected") for method in ["auto", *papers]),
        *((method, "random") for method in papers),
    ]
    assert {row.rows for row in table} == {400}
    assert min(table, key=lambda row: row.mse).method == "auto"


def test_a_comparison_names_each_methods_recipe(readings):
    report = train_deflection(readings[:600], compare=["mlr", "lstm"], recipe="paper", epochs=1, units=4)
    table = report.reports["D"].comparison
    assert [(row.method, row.recipe) for row in table] == [
        ("auto", "fast"),
        ("mlr", "paper"),
        ("lstm", "paper"),
    ]
    with pytest.raises(UnusableData, match="needs one of the paper's methods"):
        train_deflection(readings, recipe="paper")


@pytest.mark.parametrize("method", ["bpnn", "nlstm"])
def test_the_papers_network_sees_the_components_alone_for_every_epoch(readings, method):
    trained = train_deflection(readings[:600], method, recipe="paper", epochs=3, units=4, layers=1, window=5)
    stored = Monitor.from_files(trained.monitor.to_files()).targets[0].predictor
    first_layer = next(each for each in stored.build().modules() if isinstance(each, torch.nn.Linear))
    components = sum(each.kept for each in trained.reports["D"].components)
    assert first_layer.in_features == components * (5 if method == "bpnn" else 1)
    (curve,) = trained.reports["D"].learning_curves
    assert (len(curve.training_rmse), curve.stopped_by) == (3, "epochs")


def test_the_papers_descent_is_that_of_a_plain_loop():
    random = np.random.default_rng(0)
    features, target, ends = random.normal(size=(40, 2)), random.normal(size=40), np.arange(3, 40)
    torch.manual_seed(0)
    network = Network("lstm", features=2, window=4, layers=1, units=3, is_plain=True)
    plain = copy.deepcopy(network)
    # One batch holds every window, so their order doesn't matter.
    schedule = Schedule(epochs=4, batch_size=37, learning_rate=0.05, scored_steps=2, seconds=math.inf)
    PaperTrainer(features, target, 4, schedule, seed=0).train(network, ends, ends, lambda *_: None)

    windows = torch.tensor(np.array([features[end - 3 : end + 1] for end in ends]), dtype=torch.float32)
    optimiser = torch.optim.Adam(plain.parameters())
    for rate in (0.05, 0.05, 0.01, 0.01):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        (plain.head(plain.body(windows))[:, -1, 0] - torch.tensor(target[3:])).square().mean().backward()
        optimiser.step()
    torch.testing.assert_close(network.cpu().state_dict(), plain.state_dict(), atol=1e-4, rtol=0)


def test_many_windows_at_once_give_what_each_gives_alone():
    torch.manual_seed(0)
    network = Network("nlstm", features=3, window=6, layers=2, units=32, is_plain=False)
    windows = 3 * torch.randn(300, 6, 3)
    with torch.inference_mode():
        together = network(windows)
    torch.testing.assert_close(together.double(), network.double()(windows.double()), atol=1e-6, rtol=0)
