"""A real SMTP server on loopback, which demands TLS and a login."""

import socket
import ssl
from contextlib import ExitStack
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

LOGIN = {"username": "clinic", "password": "a mail secret"}


class Inbox:
    def __init__(self):
        self.messages, self.answer = [], "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        if self.answer == "250 OK":
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.answer

    def take(self):
        """Each message's text, by its recipient."""
        taken, self.messages = self.messages, []
        assert len({message["To"] for message in taken}) == len(taken)
        return {message["To"]: f"{message['Subject']}\n{message.get_content()}" for message in taken}


def _authenticate(_server, _session, _envelope, _mechanism, given):
    return AuthResult(
        success=[given.login.decode(), given.password.decode()] == [*LOGIN.values()], handled=False
    )


@pytest.fixture
def mail_server():
    """`mail_server(security)` is an Inbox, whose `settings` reach it."""
    with ExitStack() as running:

        def start(security="starttls"):
            authority, context, inbox = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Inbox()
            authority.issue_cert("127.0.0.1").configure_cert(context)
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            tls = (
                {"tls_context": context, "require_starttls": True, "auth_required": True}
                if security == "starttls"
                else {"ssl_context": context, "auth_require_tls": False}
            )
            controller = Controller(
                inbox,
                "127.0.0.1",
                port,
                server_hostname="mail.test",
                ready_timeout=60,
                authenticator=_authenticate,
                **tls,
            )
            controller.start()
            running.callback(controller.stop)
            inbox.settings = {
                **{"host": "127.0.0.1", "port": port, "security": security, **LOGIN},
                "sender": "lesionwise@example.org",
                "link_base": "https://clinic.example/",
                "certificate": authority.cert_pem.bytes().decode(),
            }
            return inbox

        yield start
