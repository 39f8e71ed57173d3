"""Writing the audit trail, in the same transaction as what it records."""

from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.models import AuditEvent


def audit(
    session: Session, actor: Actor | None, action: str, *, subject_id: UUID | None, **details: str
) -> None:
    """`details` must hold no patient data."""
    actor_id = actor.id if actor else None
    session.add(AuditEvent(actor_id=actor_id, action=action, subject_id=subject_id, details=details))
