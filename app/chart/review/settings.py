"""Changing the queue's rules."""

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.changes import Change
from app.chart.loading import load_queue_rules
from app.chart.locks import lesions_of
from app.chart.models.review import QueueSetting, Referral
from app.chart.queue_rules import QueueRules
from app.platform.clinic import Clinic

_CASES_AT_A_TIME = 100


def read_rules(clinic: Clinic) -> QueueRules:
    with clinic.db.read() as session:
        return load_queue_rules(session)


def change_rules(clinic: Clinic, actor: Actor, *, new: QueueRules) -> QueueRules:
    """The cases that are waiting get their due times anew."""
    with clinic.db.write() as session:
        before = load_queue_rules(session)
        changed = {name: _in_words(value) for name, value in new if value != getattr(before, name)}
        session.add(setting := QueueSetting(rules=new))
        audit(session, actor, "queue.rules_changed", subject_id=setting.id, **changed)
        waiting = session.scalars(select(Referral.case_id).filter_by(answered_at=None)).all()
    for start in range(0, len(waiting), _CASES_AT_A_TIME):
        with clinic.db.write() as session:
            Change(session, actor, lesions_of(waiting[start : start + _CASES_AT_A_TIME])).save()
    return new


def _in_words(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)
