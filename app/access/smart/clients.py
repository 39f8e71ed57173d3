"""Registering and revoking the systems that may ask for tokens."""

from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor, Role
from app.access.accounts.models import SmartClient
from app.access.audit.trail import audit
from app.access.smart.models import AccessToken
from app.access.smart.schemas import ClientKeys, ClientView, NewClient
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.storage.tables import now


def register_client(clinic: Clinic, actor: Actor, *, new: NewClient) -> ClientView:
    """Its role is always clinician: scopes cover clinical records, and none grants verdicts or settings."""
    with clinic.db.write() as session:
        client = SmartClient(**new.model_dump(), role=Role.CLINICIAN)
        session.add(client)
        audit(session, actor, "client.registered", subject_id=client.id, scope=new.scope)
        return ClientView.model_validate(client)


def list_clients(clinic: Clinic) -> list[ClientView]:
    with clinic.db.read() as session:
        return list(map(ClientView.model_validate, session.scalars(select(SmartClient).order_by("name"))))


def replace_keys(clinic: Clinic, actor: Actor, *, client_id: UUID, new: ClientKeys) -> ClientView:
    """Ends the client's tokens, in case an old key was stolen."""
    with clinic.db.write() as session:
        client = _find_client(session, client_id)
        client.jwks, client.jwks_url = new.jwks, new.jwks_url
        session.execute(update(AccessToken).filter_by(client_id=client_id).values(expires_at=now()))
        audit(session, actor, "client.keys_replaced", subject_id=client.id)
        return ClientView.model_validate(client)


def revoke_client(clinic: Clinic, actor: Actor, *, client_id: UUID) -> ClientView:
    with clinic.db.write() as session:
        client = _find_client(session, client_id)
        client.disabled_at = client.disabled_at or now()
        audit(session, actor, "client.revoked", subject_id=client.id)
        return ClientView.model_validate(client)


def lock_client(session: Session, client_id: UUID) -> SmartClient | None:
    return session.scalar(select(SmartClient).filter_by(id=client_id).with_for_update(key_share=True))


def _find_client(session: Session, client_id: UUID) -> SmartClient:
    if client := lock_client(session, client_id):
        return client
    raise NotFound("There is no such client.")
