"""One exchange with the mail server."""

import smtplib
import socket
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate
from uuid import UUID

from app.features.notifications.schemas import MailServer, Security
from app.platform.outbound.sending import TIMEOUT_SECONDS, SendingFailed

_ACCEPTED = 250


def send_email(server: MailServer, *, message_id: UUID, to: str, subject: str, text: str) -> int:
    """Raises SendingFailed. A retry has the same Message-ID, by which a mailbox can drop a second copy."""
    try:
        message = EmailMessage()
        message["From"], message["To"] = f"Lesionwise <{server.sender}>", to
        message["Subject"], message["Date"] = subject, formatdate(usegmt=True)
        message["Message-ID"], message["Auto-Submitted"] = (
            f"<{message_id}@lesionwise.invalid>",
            "auto-generated",
        )
        message.set_content(text)
        _exchange(server, message, to)
    except smtplib.SMTPAuthenticationError as refusal:
        raise SendingFailed("The server refused the user name or password.", refusal.smtp_code) from None
    except smtplib.SMTPRecipientsRefused as refusal:
        raise SendingFailed(
            "The server refused the address.", next(iter(refusal.recipients.values()))[0]
        ) from None
    except smtplib.SMTPResponseException as refusal:
        raise SendingFailed(f"The server answered {refusal.smtp_code}.", refusal.smtp_code) from None
    except smtplib.SMTPNotSupportedError:
        raise SendingFailed("The server does not offer STARTTLS, a login or this kind of address.") from None
    except ssl.SSLCertVerificationError:
        raise SendingFailed("The TLS certificate is not trusted for this name.") from None
    except socket.gaierror:
        raise SendingFailed("The host name was not found.") from None
    except (OSError, ValueError):
        raise SendingFailed("No exchange took place. Check the host, the port and the security.") from None
    return _ACCEPTED


def tls_context(certificate: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if certificate:
        context.load_verify_locations(cadata=certificate)
    return context


def _exchange(server: MailServer, message: EmailMessage, to: str) -> None:
    context = tls_context(server.certificate)
    # Without a name of its own, smtplib would look one up.
    address = server.host, server.port, "lesionwise.invalid"
    connection = (
        smtplib.SMTP_SSL(*address, timeout=TIMEOUT_SECONDS, context=context)
        if server.security is Security.TLS
        else smtplib.SMTP(*address, timeout=TIMEOUT_SECONDS)
    )
    with closing(connection):
        if server.security is Security.STARTTLS:
            connection.starttls(context=context)
        if server.username:
            connection.login(server.username, server.password or "")
        connection.send_message(message, server.sender, [to])
        with suppress(OSError):  # the message has been accepted, whatever comes of the goodbye
            connection.quit()
