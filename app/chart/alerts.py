"""What in a change a person must hear of."""

from collections.abc import Iterator
from datetime import datetime

from app.chart.rules.state import CaseState
from app.chart.terms import Decision, Urgency
from app.platform.outbox.alerts import AlertKind


def alerts_of(state: CaseState, changed_at: datetime) -> Iterator[AlertKind]:
    """Call it before the case's place in the queue is updated."""
    referral, verdict = state.case.open_referral, state.facts.verdict
    was_urgent = referral is not None and referral.urgency is Urgency.URGENT
    if state.evidence.waiting and state.urgency is Urgency.URGENT and not was_urgent:
        yield AlertKind.URGENT
    if verdict and verdict.created_at == changed_at:
        yield AlertKind.RETAKE if verdict.decision is Decision.NEW_PHOTO else AlertKind.ANSWER
    if any(
        each.diagnosis.is_cancer and each.result.created_at == changed_at for each in state.facts.specimens
    ):
        yield AlertKind.CANCER
