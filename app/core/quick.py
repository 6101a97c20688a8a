"""Running short computations without the cost of threads.

NumPy gives up Python's lock at every step, so threads that compute side by side spend more time handing it
over than working. Work of a millisecond that needs no database therefore runs on the event loop itself,
and the rest takes turns.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import UnboundExecutionError
from sqlalchemy.orm import Session

Result = TypeVar("Result")
_LONGEST_TURN_SECONDS = 0.01


async def run_quickly(request: Request, work: Callable[[Session], Result]) -> Result:
    """Tries `work` with the memo alone. If it needs the database or calls `leave_loop`, it starts over in
    a thread.
    """
    memo = request.scope["memo"]
    with suppress(UnboundExecutionError):
        return work(Session(info={"memo": memo}))

    def with_database() -> Result:
        with request.app.state.database.read(memo) as session:
            return work(session)

    async with request.app.state.turn:
        working = asyncio.ensure_future(run_in_threadpool(with_database))
        # Slow work goes on without its turn, so that it can't hold up the rest.
        await asyncio.wait([working], timeout=_LONGEST_TURN_SECONDS)
    return await working


def leave_loop(session: Session) -> None:
    """Call before anything that may take more than a few milliseconds."""
    session.get_bind()  # On the loop the session has no database, so this raises.
