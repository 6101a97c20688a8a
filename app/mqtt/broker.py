"""A lasting session at the broker, whose messages are acknowledged only on request."""

import logging
import ssl
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from app.mqtt.state import WINDOW, Message
from app.mqtt.topics import WrongSetup

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FOREVER = 2**32 - 1
_PASSING_REFUSALS = ("Server unavailable", "Server busy", "Quota exceeded", "Connection rate exceeded")
# Messages that follow each other this closely go into one batch.
_GAP_SECONDS = 0.002

log = logging.getLogger(__name__)


class Broker:
    """paho's thread keeps the connection, and notes each message's arrival however long the API takes."""

    def __init__(self, url: str, client_id: str, is_version_5: bool) -> None:
        try:
            parts = urlsplit(url)
            self.host, self.port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
            if (
                not self.host
                or parts.scheme not in _PORTS
                or parts.path.strip("/")
                or parts.query
                or parts.fragment
            ):
                raise ValueError
        except (ValueError, KeyError):
            raise WrongSetup(
                "The broker's address must look like mqtts://user:password@host:8883 or mqtt://host. "
                "Write characters such as @ / ? # in a password as %40 %2F %3F %23."
            ) from None
        self._is_version_5 = is_version_5
        self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if is_version_5 else False,
            protocol=MQTTv5 if is_version_5 else MQTTv311,
            manual_ack=True,
        )
        if parts.username:
            self._client.username_pw_set(unquote(parts.username), parts.password and unquote(parts.password))
        if parts.scheme == "mqtts":
            self._client.tls_set_context(ssl.create_default_context())
        self._client.reconnect_delay_set(1, 10)
        self._client.on_connect, self._client.on_connect_fail = self._on_connect, self._on_connect_fail
        self._client.on_subscribe, self._client.on_message = self._on_subscribe, self._on_message
        self._client.on_disconnect = self._on_disconnect
        self._inbox: SimpleQueue[Message] = SimpleQueue()
        self._connection, self._connection_lock = 0, threading.Lock()
        self._last_arrival = datetime.now(UTC)
        # Why it can't go on.
        self.fault: str | None = None

    def start(self, filters: Sequence[str], outdated: Sequence[str]) -> None:
        self._filters, self._outdated = filters, outdated
        if self._is_version_5:
            session = Properties(PacketTypes.CONNECT)
            session.SessionExpiryInterval, session.ReceiveMaximum = _FOREVER, WINDOW
            self._client.connect_async(self.host, self.port, clean_start=False, properties=session)
        else:
            self._client.connect_async(self.host, self.port)
        self._client.loop_start()

    def stop(self) -> None:
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    def take(self, seconds: float) -> list[Message]:
        """What has arrived, once that is anything or the time is up."""
        messages = []
        with suppress(Empty):
            messages.append(self._inbox.get(timeout=seconds))
            until = datetime.now(UTC) + timedelta(seconds=0.2)
            while messages[-1].arrived_at < until:
                messages.append(self._inbox.get(timeout=_GAP_SECONDS))
        return messages

    def acknowledge(self, messages: Sequence[Message]) -> None:
        with self._connection_lock:
            for message in messages:
                # One from an earlier connection comes again, and its number may by then be another's.
                if message.packet and message.connection == self._connection:
                    self._client.ack(message.packet, 1)

    def _on_connect(
        self, client: Client, _data: Any, flags: ConnectFlags, reason: ReasonCode, _more: Any
    ) -> None:
        if reason.is_failure:
            if str(reason) not in _PASSING_REFUSALS:
                remedy = (
                    "Pass --mqtt-version 3"
                    if "version" in str(reason)
                    else "Check the user, password and client id"
                )
                self.fault = f"The broker refused the connection: {reason}. {remedy}."
            return
        if self._connection and not flags.session_present:
            log.warning("The broker has no session for this client, so it kept nothing meanwhile.")
        if self._outdated:
            client.unsubscribe(list(self._outdated))
        client.subscribe([(each, 1) for each in self._filters])

    def _on_subscribe(
        self, _client: Client, _data: Any, _id: int, reasons: list[ReasonCode], _more: Any
    ) -> None:
        for own, reason in zip(self._filters, reasons, strict=False):
            if reason.is_failure:
                self.fault = f"The broker refused the subscription to {own}: {reason}."
            elif reason.value == 0:
                log.warning("The broker grants only QoS 0 for %s, so it keeps nothing during a restart.", own)
        log.info("Listening to %s at %s:%s.", ", ".join(self._filters), self.host, self.port)

    def _on_connect_fail(self, _client: Client, _data: Any) -> None:
        log.warning("The broker at %s:%s can't be reached: %s", self.host, self.port, sys.exception())

    def _on_disconnect(
        self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any
    ) -> None:
        with self._connection_lock:
            self._connection += 1
        log.warning("The connection to the broker ended (%s). Trying again.", reason)

    def _on_message(self, _client: Client, _data: Any, sent: MQTTMessage) -> None:
        # No two have the same time, or one would replace the other.
        self._last_arrival = at = max(datetime.now(UTC), self._last_arrival + timedelta(microseconds=1))
        packet = sent.mid if sent.qos else 0
        self._inbox.put(
            Message(sent.topic, bytes(sent.payload), at, sent.retain, packet, self._connection, sent.dup)
        )
