"""The services that Apprise may send to, and one message sent to one of them."""

import html
import re
from dataclasses import dataclass
from functools import partial

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyBase, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory
from apprise.conversion import text_to_markdown
from apprise.plugins import N_MGR, url_to_dict

from app.core.errors import Invalid
from app.integrations.addresses import check_host
from app.integrations.outbox import Outcome
from app.notifications.connections import TIMEOUT_SECONDS, guarded
from app.notifications.messages import Message

# Each of these calls out by `requests` or `smtplib` alone, and does nothing on this machine.
_EMAIL = ("mailto", "o365", "sendgrid", "mailgun")
_CHAT = (
    "slack",
    "workflows",
    "discord",
    "tgram",
    "gchat",
    "mmost",
    "rocket",
    "matrix",
    "zulip",
    "wxteams",
    "signal",
    "dingtalk",
    "feishu",
    "lark",
    "wecombot",
)
_PAGERS = ("pagerduty", "splunk", "signl4", "ilert", "opsgenie", "jira")
_OTHERS = ("pover", "ntfy", "gotify", "twilio", "vonage", "json", "apprise")
SCHEMES = (*_EMAIL, *_CHAT, *_PAGERS, *_OTHERS)

# The attribute by which a pager knows messages to concern the same alert.
_ALERT_KEYS = {"splunk": "entity_id", "signl4": "external_id", "opsgenie": "alias", "jira": "alias"}
# Apprise closes these only by what it remembers on disk.
_CANNOT_CLOSE = ("opsgenie", "jira")
# Apprise takes these for plain text, but they render Markdown.
_RENDER_MARKDOWN = ("mmost", "zulip")
# They read files, fetch addresses, add recipients, or change how a message is escaped, timed or retried.
_REFUSED_OPTIONS = {"template", "attach", "pgp", "pgppub", "pgpprv", "wkd", "cc", "bcc", "redirect"}
_REFUSED_OPTIONS |= {"format", "overflow", "emojis", "retry", "wait", "optional", "action", "rto", "cto"}

_ASSET = AppriseAsset(
    app_id="Spanwatch",
    app_desc="Spanwatch",
    app_url="",
    image_url_mask="",
    image_url_logo="",
    image_path_mask=False,
    http_redirects=False,
    allow_path="",
    allow_url="",
)


@dataclass(frozen=True)
class Service:
    scheme: str
    plugin: NotifyBase

    @property
    def name(self) -> str:
        return str(self.plugin.service_name)

    @property
    def is_pager(self) -> bool:
        return self.scheme in _PAGERS


def open_service(url: str, allow_private: bool) -> Service:
    """Calls nothing. No refusal repeats a part of the URL that could be a secret."""
    parts = url_to_dict(url.strip())
    kind = N_MGR[parts["schema"]] if parts else None
    scheme = next((each for each in SCHEMES if N_MGR[each] is kind), None)
    if scheme is None:
        raise Invalid(f"url: it must be an Apprise URL for one of these services: {', '.join(SCHEMES)}.")
    if refused := _REFUSED_OPTIONS & parts.get("qsd", {}).keys():
        raise Invalid(f"url: the option `{min(refused)}` is not allowed. Remove it.")
    if scheme in _PAGERS:
        parts["action"] = "new" if scheme in _CANNOT_CLOSE else "map"
    plugin = Apprise.instantiate(parts, asset=_ASSET)
    if plugin is None or getattr(plugin, "invalid_targets", None):
        raise Invalid(
            f"url: an address, token or option is missing or wrong. {N_MGR[scheme].setup_url} has its form; "
            "write characters such as @ / ? # in a password as %40 %2F %3F %23."
        )
    if len(plugin) > 1:
        raise Invalid(
            "url: it names several recipients, and one that failed would have the others told twice. "
            "Make a notification for each, or name a mailing list."
        )
    check_host((getattr(plugin, "smtp_host", None) or plugin.host or "").strip("[]"), allow_private)
    return Service(scheme, plugin)


def send(url: str, message: Message, allow_private: bool) -> Outcome:
    """Makes one try, in this thread."""
    try:
        service = open_service(url, allow_private)
    except Invalid as refusal:
        return Outcome(error=str(refusal))
    if message.is_over and service.scheme in _CANNOT_CLOSE:
        return Outcome()
    if service.is_pager:
        key = f"spanwatch-{message.incident or message.type}"
        setattr(service.plugin, _ALERT_KEYS.get(service.scheme, "dedup"), key)
    # Apprise would give up after four seconds on a service that then delivers, and gets the message again.
    service.plugin.socket_read_timeout = TIMEOUT_SECONDS
    return guarded(partial(_notify, service, message), allow_private)


def _notify(service: Service, message: Message) -> bool:
    plugin, attachments = service.plugin, None
    # Pushover takes only pictures.
    if message.attachment and plugin.attachment_support and service.scheme != "pover":
        page = AttachMemory(message.attachment.content, message.attachment.name, "text/html", asset=_ASSET)
        attachments = AppriseAttachment(page, asset=_ASSET)
    body_format = plugin.resolve_format(NotifyFormat.TEXT)
    title, body = _written_for(service, message, body_format)
    # Many chats take the text and the file in two calls. After the first, another try would double it.
    parts_taken = []
    plugin.mark_delivered = lambda key, per_message=False: parts_taken.append(key)  # type: ignore[method-assign]
    is_delivered = plugin.notify(
        body=body, title=title, notify_type=_urgency(message), body_format=body_format, attach=attachments
    )
    return is_delivered or bool(attachments and parts_taken)


def _urgency(message: Message) -> NotifyType:
    if message.is_over:
        return NotifyType.SUCCESS
    if message.type == "report":
        return NotifyType.INFO
    return NotifyType.FAILURE if message.severity == "critical" else NotifyType.WARNING


def _written_for(service: Service, message: Message, body_format: NotifyFormat) -> tuple[str, str]:
    """The title and the body, in which only the link is markup. The last lines give way to a short limit."""
    plugin = service.plugin
    markup = NotifyFormat.MARKDOWN if service.scheme in _RENDER_MARKDOWN else body_format

    def plain(text: str) -> str:
        text = " ".join(text.split())
        # A zero-width space keeps @channel and <at …> from calling anybody, in every chat's dialect.
        return re.sub(r"[@<]", "\\g<0>\u200b", text) if service.scheme in _CHAT else text

    def escaped(text: str) -> str:
        if markup == NotifyFormat.HTML:
            return html.escape(plain(text))
        return text_to_markdown(plain(text)) if markup == NotifyFormat.MARKDOWN else plain(text)

    link, gap = message.link, "\n\n"
    if markup == NotifyFormat.HTML:
        link, gap = f'<a href="{html.escape(link)}">Open in Spanwatch</a>', "<br><br>"
    elif markup == NotifyFormat.MARKDOWN:
        link = f"[Open in Spanwatch]({link})"

    # Teams and Zulip have a title, of which the one renders Markdown and the other is a short topic.
    title = (escaped if service.scheme == "workflows" else plain)(message.title)[: plugin.title_maxlen]
    is_title_whole = len(plain(message.title)) <= plugin.title_maxlen
    lines = [escaped(line) for line in ([] if is_title_whole else [message.title]) + message.lines]
    while len(lines) > 1 and len(gap.join([*lines, link]).encode()) > plugin.body_maxlen:
        lines.pop()
    return title, gap.join([*lines, link])
