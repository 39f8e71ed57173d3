"""Which user here a person at an EHR is. No user is ever created, and no name is ever matched."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import User
from app.access.audit.trail import audit
from app.access.ehr.models import Ehr, EhrLink
from app.access.ehr.registry import find_ehr
from app.access.ehr.schemas import EhrView, NewLink, is_staff
from app.access.local.logins import add_login
from app.access.local.throttle import Caller
from app.access.local.users import end_access, lock_user
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Forbidden, Invalid, NotFound


def link_user(clinic: Clinic, actor: Actor, *, ehr_id: UUID, new: NewLink) -> EhrView:
    with clinic.db.write() as session:
        ehr = find_ehr(session, ehr_id)
        _link(session, actor, ehr, new.ehr_user, lock_user(session, new.user_id))
        return EhrView.model_validate(ehr)


def unlink_user(clinic: Clinic, actor: Actor, *, ehr_id: UUID, link_id: UUID) -> EhrView:
    """Ends the user's logins, in case the link was to the wrong person."""
    with clinic.db.write() as session:
        ehr = find_ehr(session, ehr_id)
        if (link := next((each for each in ehr.links if each.id == link_id), None)) is None:
            raise NotFound("There is no such link.")
        ehr.links.remove(link)
        end_access(session, link.user)
        audit(session, actor, "user.ehr_unlinked", subject_id=link.user_id, ehr_id=str(ehr_id))
        return EhrView.model_validate(ehr)


def sign_in_from(
    clinic: Clinic, *, ehr_id: UUID, ehr_user: str, verified_email: str | None, caller: Caller
) -> str | None:
    """A login's token, or None if the person has still to show who they are here."""
    with clinic.db.write() as session:
        ehr, user_id = find_ehr(session, ehr_id), linked_user_id(session, ehr_id, ehr_user)
        if user_id:
            user = lock_user(session, user_id)
        else:
            # An address can change hands, so it links only a user whom this EHR has never vouched for.
            unlinked = select(User).where(User.id.not_in(select(EhrLink.user_id).filter_by(ehr_id=ehr_id)))
            found = verified_email and session.scalar(
                unlinked.filter_by(email=verified_email, disabled_at=None)
            )
            if not found:
                return None
            user = lock_user(session, found.id)
            _link(session, Actor.model_validate(user), ehr, ehr_user, user)
        if not user.disabled_at:
            return add_login(session, user, caller)
        audit(session, None, "user.sign_in_failed", subject_id=user.id, method="ehr")
    raise Forbidden("Your account here is disabled. Ask your admin.", code="no_account")


def linked_user_id(session: Session, ehr_id: UUID, ehr_user: str) -> UUID | None:
    return session.scalar(select(EhrLink.user_id).filter_by(ehr_id=ehr_id, ehr_user=ehr_user))


def _link(session: Session, actor: Actor, ehr: Ehr, ehr_user: str, user: User) -> None:
    if not is_staff(ehr_user):
        raise Invalid("Only the EHR's staff can be linked.", field="ehr_user")
    if (linked := linked_user_id(session, ehr.id, ehr_user)) is None:
        ehr.links.append(EhrLink(ehr_user=ehr_user, user=user))
        audit(session, actor, "user.ehr_linked", subject_id=user.id, ehr_id=str(ehr.id))
    elif linked != user.id:
        raise Conflict("This person is linked to another user.", code="already_linked", field="ehr_user")
