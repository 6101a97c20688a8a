"""Long polls that hold neither a thread nor a connection while they wait."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Query
from fastapi.concurrency import run_in_threadpool

Answer = TypeVar("Answer")
Wait = Annotated[float, Query(ge=0, le=3600, description="Seconds to wait for news before answering")]


async def poll(look: Callable[[], Answer], is_final: Callable[[Answer], bool], seconds: float) -> Answer:
    started = time.monotonic()
    while True:
        answer = await run_in_threadpool(look)
        waited = time.monotonic() - started
        if is_final(answer) or waited >= seconds:
            return answer
        await asyncio.sleep(min(0.05 + waited / 50, 0.5, seconds - waited))
