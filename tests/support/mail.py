from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


class Mailbox(list):
    """The mails that were taken. `answer` may give a refusal for a mail instead."""

    def answer(self, _mail):
        return None

    async def handle_DATA(self, _server, _session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        mail.recipients = envelope.rcpt_tos
        if refusal := self.answer(mail):
            return refusal
        self.append(mail)
        return "250 OK"

    @property
    def subjects(self):
        return [mail["Subject"] for mail in self]


@contextmanager
def mail_server(port, **options):
    controller = Controller(Mailbox(), "127.0.0.1", port, server_hostname="localhost", **options)
    controller.start()
    try:
        yield controller.handler
    finally:
        controller.stop()


def mail_url(port, to="duty@example.org"):
    return f"mailto://127.0.0.1:{port}?from=spanwatch@example.org&to={to}"


def text_of(mail):
    return mail.get_body(["plain"]).get_content().rstrip()
