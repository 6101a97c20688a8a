"""Storing messages in batches. Each is acknowledged once the API has committed it, or it is set aside."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import islice
from urllib.parse import quote

from cachetools import TTLCache

from app.client.api import Api, CallFailed
from app.mqtt.broker import Broker
from app.mqtt.payloads import Reading, Unreadable, readings_in
from app.mqtt.state import WINDOW, Message, State
from app.mqtt.topics import Mapping, WrongSetup, filters_for

Parsed = tuple[Message, list[Reading]]
Refused = tuple[Message, str]

# Smaller than the window, so that the next batch arrives while one is stored.
_BATCH = WINDOW // 2
_BATCH_BYTES = 2**22
# While the API is away, only the window holds the broker back, and that doesn't count messages at QoS 0.
_MOST_WAITING = 100_000
# One message can be the cause of these, so the others are tried without it.
_MESSAGES_FAULT = (400, 413, 422, 500)

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, api: Api, mappings: Sequence[Mapping], state: State) -> None:
        self.api, self.mappings, self.state = api, mappings, state
        self.stopping = threading.Event()
        self._lately_said: TTLCache[str, bool] = TTLCache(1_000, ttl=600)

    def run(self, broker: Broker) -> None:
        filters = filters_for(self.mappings)
        broker.start(filters, self.state.outdated_filters(filters))
        waiting: list[Message] = []
        try:
            while not self.stopping.is_set():
                if broker.fault:
                    raise WrongSetup(broker.fault)
                if arrived := broker.take(0 if waiting else 0.1):
                    waiting += arrived
                    self.state.note_arrivals(arrived)
                if batch := _first_batch(waiting):
                    waiting = self._advance(broker, batch, waiting)
        finally:
            broker.stop()
            arrived = broker.take(0)
            self.state.note_arrivals(arrived)
            self._keep_unrepeated([*waiting, *arrived], "The command stopped before it was stored.")

    def _advance(self, broker: Broker, batch: list[Message], waiting: list[Message]) -> list[Message]:
        """Gives those that still wait."""
        try:
            self.store(batch)
        except CallFailed as error:
            self._say("api", f"Messages wait: {error}")
            self.stopping.wait(1)
            if len(waiting) > _MOST_WAITING:
                return self._keep_unrepeated(waiting, "The API was away for too long.")
            return waiting
        broker.acknowledge(batch)
        if self._lately_said.pop("api", False):
            log.info("Messages are stored again.")
        return waiting[len(batch) :]

    def _keep_unrepeated(self, messages: list[Message], reason: str) -> list[Message]:
        """Sets aside those that the broker won't send again, and gives the others."""
        self._set_aside([(each, reason) for each in messages if not each.packet])
        return [each for each in messages if each.packet]

    def retry(self) -> None:
        """What still can't be stored is set aside again."""
        messages = self.state.take_set_aside()
        while some := list(islice(messages, _BATCH)):
            while batch := _first_batch(some):
                self.store(batch)
                del some[: len(batch)]
        self.state.forget_taken()

    def store(self, batch: Sequence[Message]) -> None:
        """Raises `CallFailed` if it is to be tried again, which is safe."""
        by_bridge: dict[str, list[Parsed]] = defaultdict(list)
        refused: list[Refused] = []
        for message in batch:
            try:
                readings = readings_in(
                    self.mappings, message.topic, message.payload, message.arrived_at, message.is_retained
                )
            except Unreadable as error:
                refused.append((message, str(error)))
                continue
            for bridge in dict.fromkeys(each.bridge for each in readings):
                by_bridge[bridge].append((message, [each for each in readings if each.bridge == bridge]))
        for bridge, parsed in by_bridge.items():
            refused += self._append(bridge, parsed)
        self._set_aside(refused)

    def _append(self, bridge: str, parsed: list[Parsed]) -> Iterator[Refused]:
        readings = [reading for _, own in parsed for reading in own]
        _, channels, times, values, units = zip(*readings, strict=True)
        columns = {"time": [time.isoformat() for time in times], "channel": channels, "value": values}
        if any(units):
            columns["unit"] = units
        # Dots too, or a bridge called .. would lead to another call.
        path = f"/bridges/{quote(bridge, safe='').replace('.', '%2E')}/readings"
        try:
            self.api.request("POST", path, content=json.dumps({"columns": columns}))
        except CallFailed as error:
            if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise WrongSetup(str(error)) from None
            if error.status in _MESSAGES_FAULT and len(parsed) > 1:
                yield from self._append(bridge, parsed[: len(parsed) // 2])
                yield from self._append(bridge, parsed[len(parsed) // 2 :])
            elif error.status in (*_MESSAGES_FAULT, HTTPStatus.NOT_FOUND):
                yield from ((message, str(error)) for message, _ in parsed)
            else:
                raise

    def _set_aside(self, refused: Sequence[Refused]) -> None:
        if refused:
            self.state.set_aside(refused)
        for message, reason in refused:
            where = self.state.set_aside_file
            self._say(
                f"topic {message.topic}", f"A message on {message.topic!r} is set aside in {where}. {reason}"
            )

    def _say(self, subject: str, words: str) -> None:
        """At most every ten minutes, since a sensor repeats its fault."""
        if subject not in self._lately_said:
            self._lately_said[subject] = True
            log.warning("%s", words)


def _first_batch(waiting: Sequence[Message]) -> list[Message]:
    batch, size = [], 0
    for message in waiting[:_BATCH]:
        batch.append(message)
        size += len(message.payload)
        if size > _BATCH_BYTES:
            break
    return batch
