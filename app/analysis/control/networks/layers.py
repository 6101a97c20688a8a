"""The three architectures. Each maps windows, shape (batch, steps, features), to (batch, steps)."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

# From `added` and `inputs` to added + inputs @ weight.
Multiplier = Callable[[Tensor, Tensor], Tensor]
# Windows × units. With fewer, calling oneDNN costs more than it saves.
_LEAST_BULK_STATES = 2**13


class _SharedWeight(torch.autograd.Function):
    """A weight that every step multiplies by. Its gradient is one product over all steps, not one a step."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, tape: list[tuple[Tensor, Tensor]], dtype: torch.dtype) -> Tensor:
        ctx.tape, ctx.dtype = tape, weight.dtype
        ctx.set_materialize_grads(False)
        return weight.to(dtype, copy=True)

    @staticmethod
    def backward(ctx: Any, _unused: Tensor) -> tuple[Tensor, None, None]:
        inputs, gradients = (torch.cat(part) for part in zip(*ctx.tape, strict=True))
        ctx.tape.clear()
        return (inputs.T @ gradients).to(ctx.dtype), None, None


class _StepProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, added: Tensor, inputs: Tensor, weight: Tensor, tape: list[Any]) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        ctx.tape = tape
        return torch.addmm(added, inputs, weight)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        inputs, weight = ctx.saved_tensors
        ctx.tape.append((inputs.detach(), gradient))
        return gradient, gradient @ weight.T, None, None


def _taped_multiplier(weight: Tensor, dtype: torch.dtype) -> Multiplier:
    tape: list[Any] = []
    shared = _SharedWeight.apply(weight, tape, dtype)
    return lambda added, inputs: _StepProduct.apply(added, inputs, shared, tape)


def _onednn_multiplier(weight: Tensor, dtype: torch.dtype) -> Multiplier:
    converted = weight.T.contiguous().to_mkldnn(dtype)
    return lambda added, inputs: nn.functional.linear(inputs.to_mkldnn(), converted).to_dense().add_(added)


def _tanh_by_sigmoid(values: Tensor) -> Tensor:
    return (2 * values).sigmoid_().mul_(2).sub_(1)


class NestedLayer(nn.Module):
    """A nested LSTM (Moniz and Krueger, 2018): an LSTM whose memory is itself an LSTM's output.

    Gates lie in the order input, forget, output, candidate.
    """

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.from_input = nn.Linear(inputs, 4 * units)
        self.from_hidden = nn.Parameter(torch.empty(units, 4 * units))
        # Its rows take what the input gate lets in, then what the forget gate keeps.
        self.inner = nn.Parameter(torch.empty(2 * units, 4 * units))
        self.inner_bias = nn.Parameter(torch.zeros(4 * units))
        with torch.no_grad():
            # Four gates in a row each halve a signal, so these start larger than an LSTM's weights do.
            self.from_input.weight.normal_(0, (1 if inputs < units else 3) / inputs**0.5)
            self.from_hidden.normal_(0, 0.5 / units**0.5)
            self.inner.normal_(0, 1 / units**0.5)
            self.from_input.bias.zero_()
            self.inner_bias[units : 2 * units] = 1

    def forward(self, windows: Tensor) -> Tensor:
        """Shape (batch, steps, inputs) to (batch, steps, units)."""
        units, steps = self.units, windows.transpose(0, 1)
        tanh: Callable[[Tensor], Tensor]
        driven: Iterable[Tensor]
        is_bulk = torch.is_inference_mode_enabled() and len(windows) * units >= _LEAST_BULK_STATES
        if is_bulk and torch.backends.mkldnn.is_available():
            # Torch leaves float32 products and tanh to MKL, which takes twice as long on AMD's processors.
            multiplier, tanh, dtype = _onednn_multiplier, _tanh_by_sigmoid, windows.dtype
            from_input = multiplier(self.from_input.weight.T, dtype)
            driven = (from_input(self.from_input.bias, step) for step in steps)
        else:
            all_driven = self.from_input(steps)
            multiplier, tanh, dtype = _taped_multiplier, torch.tanh, all_driven.dtype
            driven = all_driven.unbind()
        outer, inner = multiplier(self.from_hidden, dtype), multiplier(self.inner, dtype)
        inner_bias = self.inner_bias.to(dtype).expand(len(windows), -1)
        hidden = memory = inner_memory = windows.new_zeros(len(windows), units, dtype=dtype)
        widths = [3 * units, units]  # The three gates, then the candidate.
        outputs = []
        for step in driven:
            gates, candidate = outer(step, hidden).split(widths, 1)
            let_in, keep, let_out = gates.sigmoid().chunk(3, 1)
            passed = torch.cat([let_in * candidate, keep * memory], 1)
            gates, candidate = inner(inner_bias, passed).split(widths, 1)
            inner_in, inner_keep, inner_out = gates.sigmoid().chunk(3, 1)
            inner_memory = torch.addcmul(inner_keep * inner_memory, inner_in, tanh(candidate))
            memory = inner_out * tanh(inner_memory)
            hidden = let_out * tanh(memory)
            outputs.append(hidden)
        return torch.stack(outputs).transpose(0, 1)


class _Lstm(nn.LSTM):
    def forward(self, windows: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(windows)[0]


class _Flat(nn.Module):
    """The whole window as one step."""

    def forward(self, windows: Tensor) -> Tensor:
        return windows.flatten(1)[:, None]


class _SigmoidLayer(nn.Linear):
    def reset_parameters(self) -> None:
        # A sigmoid's slope is a quarter, which stalls a deep stack unless the weights make up for it.
        nn.init.normal_(self.weight, 0, 1 / self.in_features**0.5)
        nn.init.zeros_(self.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        # The same functions as with a plain sigmoid, since the next layer can undo the centring and scale.
        return 4 * super().forward(inputs).sigmoid() - 2


class Network(nn.Module):
    def __init__(
        self, kind: str, features: int, window: int, layers: int, units: int, is_plain: bool
    ) -> None:
        """A plain network is the paper's: it sees the features alone, and its sigmoids aren't centred."""
        super().__init__()
        self.is_plain = is_plain
        self.usual_change: Tensor
        self.register_buffer("usual_change", torch.ones(features))
        widths = [
            (1 if is_plain else 2) * features * (window if kind == "bpnn" else 1),
            *[units] * (layers - 1),
        ]
        stack: list[nn.Module]
        if kind == "bpnn" and is_plain:
            stack = [_Flat(), *(nn.Sequential(nn.Linear(width, units), nn.Sigmoid()) for width in widths)]
        elif kind == "bpnn":
            stack = [_Flat(), *(_SigmoidLayer(width, units) for width in widths)]
        elif kind == "lstm":
            stack = [_Lstm(widths[0], units, layers, batch_first=True)]
        else:
            stack = [NestedLayer(width, units) for width in widths]
        self.body, self.head = nn.Sequential(*stack), nn.Linear(units, 1)

    def forward(self, windows: Tensor, last_steps: int = 1) -> Tensor:
        """Shape (batch, steps, features) to the standardised target, (batch, last_steps)."""
        if not self.is_plain:
            # Lags live in changes from row to row, which are tiny beside the levels. Shown at their own
            # scale, they are learned in seconds rather than hours. They hold nothing that the window doesn't.
            changes = windows.diff(dim=1, prepend=windows[:, :1]) / self.usual_change
            windows = torch.cat([windows, changes], 2) / 2
        hidden = self.body(windows)[:, -last_steps:]
        with torch.autocast(windows.device.type, enabled=False):
            return self.head(hidden.to(self.head.weight.dtype))[..., 0]
