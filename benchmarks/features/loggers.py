"""Other bridges' loggers, which keep writing while a feature is timed."""

import threading
import time
from contextlib import contextmanager

from tests.support.calls import ok

BRIDGES, ROWS_A_SECOND = 5, 5


@contextmanager
def writing(server):
    stopping, failures = threading.Event(), []
    paths = [f"/bridges/logger{number}" for number in range(BRIDGES)]
    for path in paths:
        ok(server.client.put(path))

    def write():
        while not stopping.wait(1 / ROWS_A_SECOND):
            clock = time.time()
            row = {"time": int(clock * 1e3)} | {f"C{number}": number + clock % 1 for number in range(22)}
            answer = server.client.post(f"{paths[int(clock * ROWS_A_SECOND) % BRIDGES]}/readings", json=[row])
            failures.extend([] if answer.is_success else [answer.text])

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
    assert not failures, failures[0]
