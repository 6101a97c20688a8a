"""Holding Apprise, which opens its own connections, to the rules for webhooks.

Importing this changes `requests` for the whole process, in which nothing else uses it.
"""

import io
import logging
import smtplib
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import requests

from app.core.errors import Invalid
from app.integrations.addresses import check_address
from app.integrations.outbox import Outcome
from app.integrations.sending import asked_pause

# For all the calls that one message takes.
TIMEOUT_SECONDS = 30
_LONGEST_ANSWER = 2**20


@dataclass
class _Try:
    """What was seen of it. Errors are worded from this, since Apprise's and a server's can hold secrets."""

    allow_private: bool
    sockets: list[socket.socket] = field(default_factory=list)
    is_late: bool = False
    refusal: str | None = None
    answer: requests.Response | None = None
    error: BaseException | None = None

    def cut_off(self) -> None:
        self.is_late = True
        for each in self.sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


_current: ContextVar[_Try | None] = ContextVar("notification_try", default=None)


def guarded(send: Callable[[], bool], allow_private: bool) -> Outcome:
    """Runs `send`, which says whether it delivered, in this thread."""
    attempt = _Try(allow_private)
    token = _current.set(attempt)
    deadline = threading.Timer(TIMEOUT_SECONDS, attempt.cut_off)
    deadline.daemon = True
    deadline.start()
    try:
        if send():
            return Outcome(None if attempt.answer is None else attempt.answer.status_code)
    except Exception as error:
        attempt.error = error
    finally:
        deadline.cancel()
        _current.reset(token)
        for each in attempt.sockets:
            each.close()
    return _failure(attempt)


def _failure(attempt: _Try) -> Outcome:
    if attempt.is_late:
        return Outcome(error=f"The service did not finish within {TIMEOUT_SECONDS} seconds.")
    if attempt.refusal and not attempt.sockets:
        return Outcome(error=attempt.refusal)
    if attempt.answer is not None and attempt.answer.status_code >= 300:
        status, pause = attempt.answer.status_code, asked_pause(attempt.answer.headers.get("retry-after", ""))
        return Outcome(status, f"The service answered {status}.", max(pause, timedelta()))
    error = attempt.error
    while error and not isinstance(error, smtplib.SMTPException | ssl.SSLError) and error.__context__:
        error = error.__context__
    match error:
        case smtplib.SMTPAuthenticationError(smtp_code=code):
            return Outcome(code, f"The mail server answered {code} to the user name and password.")
        case smtplib.SMTPRecipientsRefused(recipients=recipients):
            code = max(code for code, _ in recipients.values())
            return Outcome(code, f"The mail server answered {code} to the recipient's address.")
        case smtplib.SMTPResponseException(smtp_code=code):
            return Outcome(code, f"The mail server answered {code}.")
        case smtplib.SMTPNotSupportedError():
            return Outcome(
                error="The mail server offers no STARTTLS, or no login. Check the port and `mode`."
            )
        case ssl.SSLCertVerificationError():
            return Outcome(error="The certificate is not trusted, or is for another name. See SSL_CERT_FILE.")
        case ssl.SSLError():
            return Outcome(error="TLS could not be agreed. Check the scheme and the port.")
        case OSError():
            return Outcome(error=f"No connection: {error.strerror or type(error).__name__}.")
    return Outcome(error="The service did not take the message. Check the URL's tokens and recipient.")


def _check_connection(event: str, arguments: tuple[Any, ...]) -> None:
    """Sees the very address that is about to be called, whatever a name resolved to before."""
    if event != "socket.connect" or (attempt := _current.get()) is None:
        return
    connection, address = arguments
    if attempt.is_late:
        raise TimeoutError
    try:
        check_address(address[0], attempt.allow_private)
    except Invalid as refusal:
        attempt.refusal = str(refusal)
        raise PermissionError from None
    # TLS takes the original over.
    attempt.sockets.append(connection.dup())


class _Session(requests.Session):
    """Takes no proxy or login from the environment, follows no redirect, and reads little."""

    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False
        self.hooks["response"].append(self._read)

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        if options.get("verify") is True:
            # The authorities that email trusts, which SSL_CERT_FILE replaces.
            options["verify"] = ssl.get_default_verify_paths().cafile or True
        return super().send(request, **options)

    @staticmethod
    def _read(answer: requests.Response, **_options: Any) -> None:
        with answer.raw as body:
            answer.raw = io.BytesIO(body.read(_LONGEST_ANSWER, decode_content=True))
        if attempt := _current.get():
            attempt.answer = answer


class _NoteErrors(logging.Handler):
    """Apprise hands back no exception, but logs while it handles one."""

    def emit(self, record: logging.LogRecord) -> None:
        if (attempt := _current.get()) and isinstance(sys.exception(), OSError):
            attempt.error = attempt.error or sys.exception()


sys.addaudithook(_check_connection)
requests.sessions.Session = _Session  # type: ignore[misc]
# Their lines hold URLs and payloads, so none goes on to the service's log.
for _library in map(logging.getLogger, ("apprise", "urllib3")):
    _library.propagate = False
    _library.handlers = [logging.NullHandler()]
logging.getLogger("apprise").setLevel(logging.DEBUG)
logging.getLogger("apprise").addHandler(_NoteErrors())
