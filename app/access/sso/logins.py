"""From an identity at the provider to a login. No user is ever created here."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import User
from app.access.audit.models import AuditEvent
from app.access.audit.trail import audit
from app.access.local.logins import add_login
from app.access.local.throttle import Caller
from app.access.sso.provider import Identity
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden
from app.platform.storage.tables import now


class StaleSignOn(Forbidden):
    """The provider relied on an earlier check, which may have been of the last person at this computer."""

    code = "sso_stale"


def max_age(clinic: Clinic) -> int:
    """A check at the provider counts for as long as an unattended login here would."""
    return max(round(clinic.settings.idle_minutes * 60), 60)


def sign_in_as(clinic: Clinic, identity: Identity, caller: Caller) -> str:
    """Returns a login's token. Email is matched only the first time, since an address can change hands."""
    users = select(User).with_for_update(key_share=True)
    with clinic.db.write() as session:
        linked = session.scalar(users.filter_by(sso_issuer=identity.issuer, sso_subject=identity.subject))
        if linked is None and identity.verified_email is None:
            message = "Your provider did not confirm your email address. Tell your administrator."
            raise Forbidden(message, code="email_not_verified")
        user = linked or session.scalar(users.filter_by(email=identity.verified_email))
        if user and not user.disabled_at and (linked or user.sso_issuer != identity.issuer):
            if identity.auth_time < _earliest_check(clinic, session, user):
                raise StaleSignOn(
                    "Your provider did not ask you to log in again. Try again, or tell your admin."
                )
            if linked is None:
                user.sso_issuer, user.sso_subject = identity.issuer, identity.subject
                audit(session, Actor.model_validate(user), "user.sso_linked", subject_id=user.id)
            return add_login(session, user, caller)
        audit(session, None, "user.sign_in_failed", subject_id=user.id if user else None, method="sso")
    raise Forbidden("You have no account here that can use this sign-on. Ask your admin.", code="no_account")


def _earliest_check(clinic: Clinic, session: Session, user: User) -> int:
    """A check that came before the user's last login or logout here, in any browser, is spent."""
    last = select(func.max(AuditEvent.created_at)).filter_by(actor_id=user.id)
    times = [
        session.scalar(last.filter_by(action=action)) for action in ("user.signed_in", "user.signed_out")
    ]
    return int(max([now().timestamp() - max_age(clinic), *(time.timestamp() for time in times if time)]))
