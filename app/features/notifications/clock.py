"""The alerts that time raises: cases that fall overdue, and the daily list."""

from collections.abc import Iterator
from datetime import timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import delete, select

from app.access.accounts.actor import Actor, Role
from app.chart.care.worklists import MOST_COUNTED, Worklist, count_work
from app.chart.loading import load_queue_rules
from app.chart.models import Referral
from app.chart.review.queue import count_queue
from app.chart.terms import Urgency
from app.features.notifications.models import Email, Mailroom, Notice
from app.platform.clinic import Clinic
from app.platform.outbox.alerts import Alert, AlertKind, raise_alert
from app.platform.storage.tables import now

DAILY_HOUR = 7
KEPT_FOR = timedelta(days=90)
_LISTS = {
    Worklist.CANCERS: "laboratory results that need a plan",
    Worklist.PLANS: "cases that need a plan",
    Worklist.ANSWERS: "answers from an expert",
    Worklist.RESULTS: "unread laboratory results",
    Worklist.RETAKES: "retakes",
    Worklist.RECALLS: "recalls due",
    Worklist.BIOPSIES: "laboratory results awaited",
    Worklist.REFERRALS: "cases with an expert",
}


def raise_timed_alerts(clinic: Clinic) -> None:
    with clinic.db.write() as session:
        session.execute(select(Mailroom.id).with_for_update())  # every server runs this at the same moment
        for kind, urgencies in (AlertKind.OVERDUE, list(Urgency)), (AlertKind.ESCALATED, [Urgency.URGENT]):
            told = select(Alert.id).where(
                Alert.case_id == Referral.case_id, Alert.kind == kind, Alert.created_at >= Referral.created_at
            )
            overdue = select(Referral.case_id).where(
                Referral.answered_at.is_(None),
                Referral.urgency.in_(urgencies),
                Referral.due_at < now(),
                ~told.exists(),
            )
            for case_id in session.scalars(overdue).all():
                raise_alert(session, kind, case_id)
        local = now().astimezone(ZoneInfo(load_queue_rules(session).time_zone))
        morning = local.replace(hour=DAILY_HOUR, minute=0, second=0, microsecond=0)
        sent = select(Alert.id).where(
            Alert.case_id.is_(None), Alert.kind == AlertKind.DAILY, Alert.created_at >= morning
        )
        if local >= morning and not session.scalar(sent):
            raise_alert(session, AlertKind.DAILY, None)


def outstanding(clinic: Clinic, actor: Actor) -> str:
    """Empty if nothing is."""
    counts = (
        f"{name}: {count}{'+' * (count >= MOST_COUNTED)}" for name, count in _counts(clinic, actor) if count
    )
    return "; ".join(counts)


def prune_notices(clinic: Clinic) -> None:
    with clinic.db.write() as session:
        for table in (Notice, Email, Alert):
            session.execute(delete(table).where(table.created_at < now() - KEPT_FOR))


def _counts(clinic: Clinic, actor: Actor) -> Iterator[tuple[str, int | None]]:
    """A clinician hears of their own cases, a referrer of their practice's, and an admin of all."""
    with clinic.db.read() as session:
        work = count_work(session, actor, mine=actor.role in (Role.CLINICIAN, Role.REVIEWER))
    yield from ((_LISTS[name], count) for name, count in work.items())
    if actor.has_role(Role.REVIEWER):
        queue = count_queue(clinic, actor)
        yield from (
            ("cases in the queue", queue.waiting),
            ("urgent", queue.urgent),
            ("overdue", queue.overdue),
        )
