"""One signed call to a webhook's receiver."""

import asyncio
import secrets
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from ssl import SSLContext

import httpx
from standardwebhooks import Webhook as Signer

from app.core.database import now
from app.core.errors import Invalid
from app.integrations.addresses import allowed_addresses
from app.integrations.outbox import Outcome
from app.integrations.schemas import ChangeOut
from app.integrations.tables import Webhook

# From looking up the name to the answer's last header.
TIMEOUT_SECONDS = 10
_LONGEST_PAUSE = timedelta(days=1)


async def send(webhook: Webhook, change: ChangeOut, allow_private: bool) -> Outcome:
    body = change.model_dump_json()
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            answer = await _post(httpx.URL(webhook.url), _headers(webhook, change, body), body, allow_private)
    except TimeoutError:
        return Outcome(error=f"The receiver did not answer within {TIMEOUT_SECONDS} seconds.")
    except (Invalid, OSError, httpx.HTTPError, UnicodeError) as error:
        return Outcome(error=str(error) or type(error).__name__)
    if answer.is_success:
        return Outcome(answer.status_code)
    return Outcome(
        answer.status_code,
        f"The receiver answered {answer.status_code}.",
        asked_pause(answer.headers.get("retry-after", "")),
        is_gone=answer.status_code == httpx.codes.GONE,
    )


def asked_pause(retry_after: str) -> timedelta:
    """The header holds seconds or a date. Anything else asks for nothing."""
    if retry_after.isascii() and retry_after.isdigit():
        return timedelta(seconds=min(float(retry_after), _LONGEST_PAUSE.total_seconds()))
    try:
        until = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return timedelta()
    return min(until.replace(tzinfo=until.tzinfo or UTC) - now(), _LONGEST_PAUSE)


def _headers(webhook: Webhook, change: ChangeOut, body: str) -> dict[str, str]:
    at = now()
    # The same for every try, so that a receiver can drop repeats.
    message_id = f"msg_{webhook.id}_{change.position or f'test{secrets.token_hex(8)}'}"
    signatures = (Signer(secret).sign(message_id, at, body) for secret in webhook.secrets_at(at))
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


@cache
def _trusted() -> SSLContext:
    return httpx.create_ssl_context()


async def _post(url: httpx.URL, headers: dict[str, str], body: str, allow_private: bool) -> httpx.Response:
    """The answer of the first address that takes a connection. Its body is never read."""
    name, failures = url.raw_host.decode(), []
    addresses = await allowed_addresses(name, allow_private)
    # An address that stays silent leaves time for the next.
    timeout = httpx.Timeout(None, connect=TIMEOUT_SECONDS / min(len(addresses), 3))
    async with httpx.AsyncClient(
        timeout=timeout, trust_env=False, verify=_trusted(), follow_redirects=False
    ) as client:
        for address in addresses:
            try:
                async with client.stream(
                    "POST",
                    url.copy_with(host=address),
                    content=body,
                    headers={"Host": url.netloc.decode()} | headers,
                    extensions={"sni_hostname": name},
                ) as answer:
                    return answer
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failures.append(str(error) or "timed out")
    raise ConnectionError(f"No connection: {'; '.join(dict.fromkeys(failures))}")
