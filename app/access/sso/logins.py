"""From an identity at the provider to a login. No user is ever created here."""

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.accounts.models import User
from app.access.audit.trail import audit
from app.access.local.logins import add_login
from app.access.local.throttle import Caller
from app.access.sso.provider import Identity
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden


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
            if linked is None:
                user.sso_issuer, user.sso_subject = identity.issuer, identity.subject
                audit(session, Actor.model_validate(user), "user.sso_linked", subject_id=user.id)
            return add_login(session, user, caller)
        audit(session, None, "user.sign_in_failed", subject_id=user.id if user else None, method="sso")
    raise Forbidden("You have no account here that can use this sign-on. Ask your admin.", code="no_account")
