"""A formula once it is read: steps for a stack, and the readings that they are applied to."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.arrays import FloatArray, IntArray
from app.durations import DAY
from app.formulas.functions import Function


@dataclass(frozen=True)
class Clock:
    """The reading's time, in days since 1970."""


@dataclass(frozen=True)
class Read:
    channel: str
    # Also where it is outside the channel's valid range.
    is_raw: bool = False


@dataclass(frozen=True)
class Reference:
    """One number: a channel's mean from `start` to `end` (ns), or without `end` its first reading."""

    channel: str
    start: int
    end: int | None = None


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: int


Step = float | Clock | Read | Reference | Call


def in_days(nanoseconds: IntArray | int) -> FloatArray:
    return np.asarray(nanoseconds).astype(float) / DAY


@dataclass(frozen=True)
class Formula:
    steps: tuple[Step, ...]

    @property
    def inputs(self) -> list[str]:
        """The channels that are read at each instant, in the order in which they are named."""
        return list(dict.fromkeys(step.channel for step in self.steps if isinstance(step, Read)))

    @property
    def references(self) -> list[Reference]:
        return list(dict.fromkeys(step for step in self.steps if isinstance(step, Reference)))

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys([*self.inputs, *(each.channel for each in self.references)]))

    def evaluate(
        self,
        times: IntArray,
        inputs: Mapping[str, FloatArray],
        valid: Mapping[str, tuple[float, float]],
        references: Mapping[Reference, float],
    ) -> FloatArray:
        """`times` (ns), each input and the result have shape (n,). NaN is a missing value."""
        stack: list[FloatArray] = []
        for step in self.steps:
            match step:
                case Call(function, arguments):
                    stack[-arguments:] = [function(*stack[-arguments:])]
                case Read(channel, is_raw):
                    values, (low, high) = inputs[channel], valid[channel]
                    is_valid = is_raw | ((values >= low) & (values <= high))
                    stack.append(np.where(is_valid, values, np.nan))
                case Reference():
                    stack.append(np.asarray(references[step]))
                case Clock():
                    stack.append(in_days(times))
                case _:
                    stack.append(np.asarray(step))
        return stack[0]
