"""API keys. An actor of None is the operator at the command line."""

from uuid import UUID

from sqlalchemy import bindparam, select

from app.accounts.actor import Actor
from app.accounts.credentials import hash_token, new_token
from app.accounts.models import ApiKey
from app.accounts.schemas import IssuedKey, KeyView, NewKey
from app.audit.trail import audit
from app.clinic import Clinic
from app.errors import NotFound
from app.storage.tables import now

# Built once, since every API request runs it.
_ACTOR_FOR_TOKEN = select(*(getattr(ApiKey, name) for name in Actor.model_fields)).where(
    ApiKey.token_hash == bindparam("token_hash"), ApiKey.disabled_at.is_(None)
)


def create_key(clinic: Clinic, actor: Actor | None, *, new: NewKey) -> IssuedKey:
    token = f"lw_{new_token()}"
    with clinic.db.write() as session:
        key = ApiKey(**new.model_dump(), token_hash=hash_token(token))
        session.add(key)
        audit(session, actor, "key.created", subject_id=key.id, role=new.role)
        return IssuedKey(**dict(KeyView.model_validate(key)), token=token)


def list_keys(clinic: Clinic) -> list[KeyView]:
    with clinic.db.read() as session:
        return [KeyView.model_validate(key) for key in session.scalars(select(ApiKey).order_by(ApiKey.name))]


def revoke_key(clinic: Clinic, actor: Actor | None, *, key_id: UUID) -> KeyView:
    with clinic.db.write() as session:
        key = session.scalar(select(ApiKey).where(ApiKey.id == key_id))
        if key is None:
            raise NotFound("There is no such key.")
        key.disabled_at = key.disabled_at or now()
        audit(session, actor, "key.revoked", subject_id=key.id)
        return KeyView.model_validate(key)


def actor_for_key(clinic: Clinic, *, token: str) -> Actor | None:
    with clinic.db.engine.connect() as connection:
        row = connection.execute(_ACTOR_FOR_TOKEN, {"token_hash": hash_token(token)}).first()
    return None if row is None else Actor.model_validate(row)
