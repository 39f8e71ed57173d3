"""Recording events, in the same transaction as the change that they report."""

from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import event, select
from sqlalchemy.orm import Session, object_session

from app.chart.cases.models import CaseAssessment
from app.chart.review.models import Referral, Verdict
from app.platform.jobs.job import start_after_commit
from app.platform.outbox.models import Delivery, DeliveryStatus, EventType, Webhook
from app.platform.storage.tables import Record, now

_Announced = CaseAssessment | Referral | Verdict
# In the order in which one change's events are sent.
_ANNOUNCED = (
    (CaseAssessment, EventType.ASSESSED, "assessment_id"),
    (Verdict, EventType.REVIEWED, "verdict_id"),
    (Referral, EventType.REFERRED, "referral_id"),
)
# A second server may be deleting the webhook, and that must not fail the upload.
_SUBSCRIPTIONS = select(Webhook.id, Webhook.events).with_for_update(read=True, key_share=True)


@event.listens_for(CaseAssessment, "after_insert")
@event.listens_for(Referral, "after_insert")
@event.listens_for(Verdict, "after_insert")
def _note_new_row(_mapper: object, _connection: object, row: Record) -> None:
    if session := object_session(row):
        session.info.setdefault(__name__, []).append(row)


def announce_changes(session: Session, inserted: Iterable[Record]) -> None:
    """Each new assessment, referral and verdict is an event: those flushed, and those `inserted` directly."""
    rows = [row for row in (*session.info.pop(__name__, ()), *inserted) if isinstance(row, _Announced)]
    if not rows:
        return
    for webhook_id, wanted in session.connection().execute(_SUBSCRIPTIONS).all():
        for table, event_type, id_name in _ANNOUNCED:
            for row in rows:
                if isinstance(row, table) and event_type in wanted:
                    ids = {"case_id": _case_of(session, row), id_name: row.id}
                    add_delivery(session, webhook_id, event_type, **ids)


def _case_of(session: Session, row: _Announced) -> UUID:
    """Not always the case being recorded: one transaction may change several."""
    return session.get_one(Referral, row.referral_id).case_id if isinstance(row, Verdict) else row.case_id


def add_delivery(session: Session, webhook_id: UUID, event_type: str, /, **ids: UUID) -> Delivery:
    delivery = Delivery(
        webhook_id=webhook_id,
        case_id=ids.get("case_id"),
        type=event_type,
        data={name: str(value) for name, value in ids.items()},
        attempts=[],
    )
    session.add(delivery)
    make_due(session, delivery)
    return delivery


def make_due(session: Session, delivery: Delivery) -> None:
    delivery.status, delivery.next_attempt_at, delivery.failures = DeliveryStatus.PENDING, now(), 0
    start_after_commit(session)
