"""The paper's nested LSTM and its recipe, written plainly: the baseline, and an independent check."""

import time

import numpy as np
import torch
from torch import nn


class PlainCell(nn.Module):
    def __init__(self, inputs, units):
        super().__init__()
        self.outer = nn.Linear(inputs + units, 4 * units)
        self.inner = nn.LSTMCell(units, units)

    def forward(self, x, state):
        hidden, memory, inner_memory = state
        i, f, o, g = self.outer(torch.cat([x, hidden], 1)).chunk(4, 1)
        memory, inner_memory = self.inner(i.sigmoid() * g, (f.sigmoid() * memory, inner_memory))
        return o.sigmoid() * memory.tanh(), memory, inner_memory


class PlainNetwork(nn.Module):
    def __init__(self, features, layers=2, units=256):
        super().__init__()
        self.cells = nn.ModuleList(PlainCell(units if i else features, units) for i in range(layers))
        self.head = nn.Linear(units, 1)

    def forward(self, windows):
        states = [(windows.new_zeros(len(windows), self.head.in_features),) * 3 for _ in self.cells]
        for x in windows.unbind(1):
            for i, cell in enumerate(self.cells):
                states[i] = cell(x, states[i])
                x = states[i][0]
        return self.head(x)[:, 0]


def train_plainly(features, target, learn, validate, seconds, window=30):
    """Yields seconds spent training and the validation MSE, after each epoch."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    features, target = (torch.tensor(values, dtype=torch.float32) for values in (features, target))
    network = PlainNetwork(features.shape[1])
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)

    def mse(ends):
        return nn.functional.mse_loss(
            network(features[ends[:, None] + np.arange(1 - window, 1)]), target[ends]
        )

    spent = 0
    for epoch in range(100):
        started = time.perf_counter()
        optimiser.param_groups[0]["lr"] = 1e-3 if epoch < 50 else 2e-4
        for batch in np.array_split(random.permutation(learn), len(learn) // 32):
            optimiser.zero_grad()
            mse(batch).backward()
            optimiser.step()
        spent += time.perf_counter() - started
        with torch.no_grad():
            yield spent, mse(validate).item()
        if spent >= seconds:
            return
