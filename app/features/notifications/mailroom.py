"""The background job that turns alerts into notices, and sends the emails that are due."""

from uuid import UUID

from sqlalchemy import ColumnElement, exists, false, select

from app.access.accounts.actor import Actor
from app.features.notifications.audience import active_users, audience_of
from app.features.notifications.clock import outstanding
from app.features.notifications.mail_server import server_in_use
from app.features.notifications.models import Email, Mailroom, Notice, NoticePreferences
from app.features.notifications.schemas import Channel, Preferences
from app.features.notifications.sending import email_for_notices, send_next
from app.platform.clinic import Clinic
from app.platform.jobs.job import Job
from app.platform.outbox.alerts import Alert, AlertKind
from app.platform.storage.tables import now

_ALERTS_AT_A_TIME = 50
_IS_NEW = Alert.passed_on == false()


def work(clinic: Clinic, _mailroom_id: UUID | None = None) -> bool:
    return pass_on_alerts(clinic) or send_next(clinic)


def pass_on_alerts(clinic: Clinic) -> bool:
    with clinic.db.read() as session:
        kinds = dict(
            session.execute(select(Alert.id, Alert.kind).where(_IS_NEW).limit(_ALERTS_AT_A_TIME)).all()
        )
        readers = active_users(session) if AlertKind.DAILY in kinds.values() else ()
        daily = {user.id: outstanding(clinic, Actor.model_validate(user)) for user in readers}
    if not kinds:
        return False
    with clinic.db.write() as session:
        users, sends_email = active_users(session), server_in_use(session) is not None
        chosen = dict(session.execute(select(NoticePreferences.user_id, NoticePreferences.preferences)).all())
        for alert in session.scalars(select(Alert).where(Alert.id.in_(kinds), _IS_NEW)).all():
            alert.passed_on = True
            for user in audience_of(session, alert, users):
                channel = chosen.get(user.id, Preferences()).channels.get(alert.kind, Channel.EMAIL)
                counts = daily.get(user.id, "") if alert.kind is AlertKind.DAILY else ""
                if channel is Channel.OFF or (alert.kind is AlertKind.DAILY and not counts):
                    continue
                email = (
                    email_for_notices(session, user.id) if sends_email and channel is Channel.EMAIL else None
                )
                about = {"kind": alert.kind, "case_id": alert.case_id, "counts": counts}
                session.add(Notice(user_id=user.id, read=False, email_id=email and email.id, **about))
    return True


def _has_work() -> ColumnElement[bool]:
    return exists().where(_IS_NEW) | exists().where(Email.next_attempt_at <= now())


MAILING = Job(Mailroom, _has_work, work, workers=1)
