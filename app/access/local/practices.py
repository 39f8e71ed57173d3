"""Practices. One comes into being when its first referrer is given its name."""

from itertools import count
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor, Role
from app.access.accounts.models import Account, Practice
from app.access.accounts.schemas import PracticeChange, PracticeView
from app.access.audit.trail import audit
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound


def list_practices(clinic: Clinic) -> list[PracticeView]:
    with clinic.db.read() as session:
        return list(map(PracticeView.model_validate, session.scalars(select(Practice).order_by("name_key"))))


def rename_practice(
    clinic: Clinic, actor: Actor, *, practice_id: UUID, change: PracticeChange
) -> PracticeView:
    with clinic.db.write() as session:
        if (practice := session.get(Practice, practice_id)) is None:
            raise NotFound("There is no such practice.")
        audit(session, actor, "practice.renamed", subject_id=practice.id, was=practice.name, name=change.name)
        return PracticeView.model_validate(_store(session, practice, change.name, field="name"))


def set_role(
    session: Session, actor: Actor | None, account: Account, role: Role, practice: str | None
) -> None:
    """A referrer for whom no practice is named keeps theirs, or gets one of their own."""
    if role is not Role.REFERRER:
        if practice:
            raise Invalid("Only a referrer belongs to a practice.", code="not_a_referrer", field="practice")
        chosen = None
    elif practice:
        chosen = _named(session, practice) or _add(session, actor, practice)
    else:
        names = (account.name + f" ({number})" * (number > 1) for number in count(1))
        chosen = account.practice or _add(session, actor, next(n for n in names if not _named(session, n)))
    account.role, account.practice, account.practice_id = role, chosen, chosen.id if chosen else None
    account.blind = bool(account.blind) and role in (Role.REVIEWER, Role.ADMIN)


def practice_details(account: Account) -> dict[str, str]:
    """For an audit event."""
    return {"practice": account.practice.name} if account.practice else {}


def _named(session: Session, name: str) -> Practice | None:
    return session.scalar(select(Practice).filter_by(name_key=_key(name)))


def _add(session: Session, actor: Actor | None, name: str) -> Practice:
    practice = _store(session, Practice(), name, field="practice")
    audit(session, actor, "practice.created", subject_id=practice.id, name=name)
    return practice


def _store(session: Session, practice: Practice, name: str, *, field: str) -> Practice:
    practice.name, practice.name_key = name, _key(name)
    session.add(practice)
    try:
        session.flush()
    except IntegrityError:
        raise Conflict("Another practice has this name.", code="name_taken", field=field) from None
    return practice


def _key(name: str) -> str:
    return " ".join(name.casefold().split())
