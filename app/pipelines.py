"""Keeping threads at work on the next items of a stream, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def worked_ahead(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], lead: Callable[[Item], int]
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order. `lead` of the newest item says how many may stay in work."""
    started: deque[tuple[Item, Future[Result]]] = deque()
    for item in items:
        started.append((item, pool.submit(work, item)))
        while len(started) > lead(item):
            oldest, working = started.popleft()
            yield oldest, working.result()
    yield from ((item, working.result()) for item, working in started)
