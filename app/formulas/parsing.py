"""From a formula's text to its steps. The text never reaches Python's own parser."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from app.core.errors import Invalid
from app.durations import DAY
from app.formats.errors import UnreadableFile, quoted
from app.formats.instants import parse_instant
from app.formulas.formula import Call, Clock, Formula, Read, Reference, Step, in_days
from app.formulas.functions import COMPARISON, FUNCTIONS, INFIX, POWER, PREFIX

MOST_CHARACTERS, MOST_STEPS, MOST_SOURCES, MOST_DEPTH = 4_000, 200, 32, 30

_TIME = r"\d{4}-\d\d?-\d\d?(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
# A date needs no quotes, or 2026-01-04 would be taken for a difference.
_TOKEN = re.compile(
    rf"""(?P<time>{_TIME}|"{_TIME}"|'{_TIME}')
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
    |(?P<word>[^\W\d][\w.]*)
    |(?P<channel>"(?:[^"]|"")+"|'(?:[^']|'')+'|`[^`]+`|\[(?:[^][]|\[[^][]*\])+\])
    |(?P<symbol>\*\*|[<>=!]=|\S)""",
    re.VERBOSE,
)
_CONSTANTS: dict[str, Step] = {"time": Clock(), "pi": math.pi, "missing": math.nan}
# These take a channel's name, and then so many times.
_OF_A_CHANNEL = {"raw": 0, "at": 1, "mean_between": 2}
_QUOTE_NAMES = 'Put a name in double quotes if it has hyphens, spaces or the like: "LX-1 east".'


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


@lru_cache(4_096)
def parse(text: str, zone: str | None) -> Formula:
    """`zone` is that of dates without an offset."""
    formula = _Parser(text, zone).formula()
    if not formula.inputs:
        raise Invalid("`formula` reads no channel, so it has no times. Name at least one.")
    if len(formula.sources) > MOST_SOURCES:
        raise Invalid(f"`formula` reads over {MOST_SOURCES} channels. Make a derived channel of a part.")
    return formula


class _Parser:
    def __init__(self, text: str, zone: str | None) -> None:
        tokens = [_Token(each.lastgroup or "", each[0], each.start()) for each in _TOKEN.finditer(text)]
        # The next one is the last.
        self._tokens = [_Token("end", "", len(text)), *reversed(tokens)]
        self._zone, self._depth = zone, 0
        self._steps: list[Step] = []

    def formula(self) -> Formula:
        self._expression()
        if self._next.kind != "end":
            raise self._refusal(f"an operator such as + or == should come here. {_QUOTE_NAMES}")
        return Formula(tuple(self._steps))

    @property
    def _next(self) -> _Token:
        return self._tokens[-1]

    def _refusal(self, problem: str, token: _Token | None = None) -> Invalid:
        token = token or self._next
        where = f"character {token.position + 1} ({quoted(token.text)})" if token.text else "its end"
        return Invalid(f"`formula`, at {where}: {problem}")

    def _takes(self, symbol: str) -> bool:
        return self._next.text == symbol and bool(self._tokens.pop())

    def _expect(self, symbol: str) -> None:
        if not self._takes(symbol):
            raise self._refusal(f"'{symbol}' should come here. {_QUOTE_NAMES}")

    def _add(self, step: Step) -> None:
        if len(self._steps) == MOST_STEPS:
            raise self._refusal(f"it has over {MOST_STEPS} terms. Make a derived channel of a part.")
        self._steps.append(step)

    def _expression(self, tighter_than: int = 0) -> None:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise self._refusal(f"it is nested over {MOST_DEPTH} deep. Make a derived channel of a part.")
        self._operand()
        before = 0
        while (operator := INFIX.get(self._next.text.lower())) and operator[0] > tighter_than:
            binding, function = operator
            if binding == before == COMPARISON:
                raise self._refusal("comparisons can't be chained. Write it like 0 < T and T < 50.")
            self._tokens.pop()
            # Powers group from the right.
            self._expression(binding - 1 if binding == POWER else binding)
            self._add(Call(function, 2))
            before = binding
        self._depth -= 1

    def _operand(self) -> None:
        token = self._next
        word = token.text.lower()
        if word in PREFIX:
            self._tokens.pop()
            binding, function = PREFIX[word]
            self._expression(binding)
            self._add(Call(function, 1))
        elif self._takes("("):
            self._expression()
            self._expect(")")
        elif token.kind == "number":
            if not math.isfinite(float(token.text)):
                raise self._refusal("this number is too large.")
            self._add(float(self._tokens.pop().text))
        elif token.kind == "time":
            self._add(float(in_days(self._time())))
        elif token.kind == "word" and self._tokens[-2].text == "(":
            self._call()
        elif token.text in _CONSTANTS:
            self._add(_CONSTANTS[self._tokens.pop().text])
        else:
            self._add(Read(self._channel()))

    def _call(self) -> None:
        token = self._tokens.pop()
        name = token.text.lower()
        self._expect("(")
        if name in _OF_A_CHANNEL:
            self._add(self._of_a_channel(token, _OF_A_CHANNEL[name]))
        elif function := FUNCTIONS.get(name):
            self._expression()
            count = 1
            while self._takes(","):
                self._expression()
                count += 1
            if count != (function.arguments or max(count, 2)):
                takes = function.arguments or "2 or more"
                raise self._refusal(f"its arguments should number {takes}, not {count}.", token)
            self._add(Call(function, count))
        else:
            known = ", ".join(sorted([*FUNCTIONS, *_OF_A_CHANNEL]))
            raise self._refusal(f"there is no such function. Use one of {known}.", token)
        self._expect(")")

    def _of_a_channel(self, function: _Token, time_count: int) -> Read | Reference:
        channel, times = self._channel(), []
        for _ in range(time_count):
            self._expect(",")
            times.append(self._time())
        if len(times) == 2 and not 0 < times[1] - times[0] <= 366 * DAY:
            raise self._refusal("its period must end later than it starts, and within a year.", function)
        return Reference(channel, *times) if times else Read(channel, is_raw=True)

    def _channel(self) -> str:
        if self._next.kind not in ("word", "channel"):
            raise self._refusal(f"a value or a channel should come here. {_QUOTE_NAMES}")
        kind, text, _ = self._tokens.pop()
        if kind == "word":
            return text
        return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "\"'" else text[1:-1]

    def _time(self) -> int:
        if self._next.kind != "time":
            raise self._refusal("a time should come here, such as 2026-01-04 or 2026-01-04T08:00Z.")
        text = self._tokens.pop().text.strip("\"'")
        try:
            return parse_instant(text, self._zone, text)
        except UnreadableFile as error:
            raise Invalid(f"`formula`: {error}") from None
