"""Access tokens: random, stored as hashes, and looked up on each request so that revoking is immediate."""

from datetime import timedelta

from sqlalchemy import bindparam, delete, select

from app.access.accounts.actor import Actor
from app.access.accounts.credentials import hash_token, new_token
from app.access.accounts.models import SmartClient
from app.access.audit.trail import audit
from app.access.smart import scopes
from app.access.smart.clients import lock_client
from app.access.smart.models import AccessToken
from app.access.smart.schemas import IssuedToken, TokenHolder
from app.access.smart.signatures import InvalidClient, KeySource, claimed_client, verified_jti
from app.platform.clinic import Clinic
from app.platform.errors import AppError
from app.platform.storage.tables import now

TOKEN_PREFIX = "lws_"
_LIFETIME = timedelta(minutes=5)
_KEPT_AFTER_EXPIRY = timedelta(hours=1)  # well past the life of any assertion
_HOLDER_OF_TOKEN = (
    select(*(getattr(SmartClient, name) for name in Actor.model_fields), AccessToken.scope)
    .join(AccessToken, AccessToken.client_id == SmartClient.id)
    .where(AccessToken.token_hash == bindparam("token_hash"), AccessToken.expires_at > bindparam("now"))
    .where(SmartClient.disabled_at.is_(None))
)


class InvalidScope(AppError):
    status = 400
    code = "invalid_scope"


def issue_token(clinic: Clinic, *, assertion: str, audience: str, requested: str) -> IssuedToken:
    client_id = claimed_client(assertion)
    # Verified before the write begins, so that a stranger cannot keep the database busy.
    with clinic.db.read() as session:
        registered = select(SmartClient.jwks, SmartClient.jwks_url).filter_by(id=client_id, disabled_at=None)
        if (found := session.execute(registered).first()) is None:
            raise InvalidClient("This client is unknown or revoked.")
    keys = KeySource(*found)
    jti_hash = hash_token(verified_jti(assertion, keys=keys, audience=audience, subject=str(client_id)))
    token = TOKEN_PREFIX + new_token()
    with clinic.db.write() as session:
        client = lock_client(session, client_id)
        if client is None or (client.jwks, client.jwks_url) != keys:
            raise InvalidClient("This client's keys have just been replaced.")
        if session.scalar(select(AccessToken.id).filter_by(client_id=client_id, jti_hash=jti_hash)):
            raise InvalidClient("This jti has been used. Sign a new assertion.")
        scope = scopes.grant(registered=client.scope, requested=requested or client.scope)
        if not scope:
            raise InvalidScope(f"Ask for scopes within: {client.scope}")
        stale = AccessToken.expires_at < now() - _KEPT_AFTER_EXPIRY
        session.execute(delete(AccessToken).where(AccessToken.client_id == client_id, stale))
        session.add(
            AccessToken(
                client_id=client_id,
                jti_hash=jti_hash,
                token_hash=hash_token(token),
                scope=scope,
                expires_at=now() + _LIFETIME,
            )
        )
        audit(session, Actor.model_validate(client), "client.token_issued", subject_id=client_id, scope=scope)
    return IssuedToken(access_token=token, expires_in=_LIFETIME.seconds, scope=scope)


def holder_of_token(clinic: Clinic, *, token: str) -> TokenHolder | None:
    with clinic.db.look_up() as connection:
        row = connection.execute(_HOLDER_OF_TOKEN, {"token_hash": hash_token(token), "now": now()}).first()
    return None if row is None else TokenHolder.model_validate(row)
