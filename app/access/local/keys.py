"""API keys. An actor of None is the operator at the command line."""

from uuid import UUID

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, aliased

from app.access.accounts.actor import AccountName, Actor
from app.access.accounts.credentials import hash_token, new_token
from app.access.accounts.models import Account, ApiKey
from app.access.accounts.schemas import IssuedKey, KeyLimits, KeyView, ListedKey, NewKey
from app.access.audit.models import AuditEvent
from app.access.audit.trail import audit
from app.access.local.practices import practice_details, set_role
from app.access.local.users import lock_user
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from app.platform.storage.tables import now

# Built once, since every API request runs it.
_ACTOR_FOR_TOKEN = select(*(getattr(ApiKey, name) for name in Actor.model_fields)).where(
    ApiKey.token_hash == bindparam("token_hash"), ApiKey.disabled_at.is_(None)
)


def create_key(clinic: Clinic, actor: Actor | None, *, new: NewKey) -> IssuedKey:
    token = f"lw_{new_token()}"
    with clinic.db.write() as session:
        key = ApiKey(**new.model_dump(exclude={"role", "practice"}), token_hash=hash_token(token))
        set_role(session, actor, key, new.role, new.practice)
        session.add(key)
        audit(session, actor, "key.created", subject_id=key.id, **_audit_details(key))
        return IssuedKey(**dict(KeyView.model_validate(key)), token=token)


def list_keys(clinic: Clinic) -> list[ListedKey]:
    with clinic.db.read() as session:
        makers = {made.id: maker for made, maker in _made(session)}
        keys = map(KeyView.model_validate, session.scalars(select(ApiKey).order_by(ApiKey.name)))
        return [ListedKey.model_validate({**dict(key), "made_by": makers.get(key.id)}) for key in keys]


def keys_by_maker(clinic: Clinic) -> dict[UUID, list[AccountName]]:
    """The keys and SMART clients that still work, under each account that they can be traced back to."""
    with clinic.db.read() as session:
        return {
            maker_id: list(map(AccountName.model_validate, made))
            for maker_id, made in _traced(session).items()
        }


def revoke_keys_made_by(clinic: Clinic, actor: Actor, *, user_id: UUID) -> list[AccountName]:
    with clinic.db.write() as session:
        made = _traced(session).get(lock_user(session, user_id).id, [])
        for account in made:
            account.disabled_at = now()
            audit(session, actor, f"{account.kind}.revoked", subject_id=account.id)
        return list(map(AccountName.model_validate, made))


def narrow_key(clinic: Clinic, actor: Actor, *, key_id: UUID, limits: KeyLimits) -> KeyView:
    """A key is never widened: whoever holds a copy was trusted only with what it could do at the time."""
    with clinic.db.write() as session:
        key = _lock_key(session, key_id)
        before = KeyView.model_validate(key)
        set_role(session, actor, key, limits.role or key.role, limits.practice)
        for limit, value in limits.model_dump(
            include={"read_only", "own_cases_only"}, exclude_none=True
        ).items():
            setattr(key, limit, value)
        after = KeyView.model_validate(key)
        lifts_a_limit = before.read_only > after.read_only or before.own_cases_only > after.own_cases_only
        if lifts_a_limit or not before.has_role(after.role) or before.practice not in (None, after.practice):
            raise Conflict("A key can only be narrowed. Create a new one instead.", code="key_widened")
        if after != before:
            audit(session, actor, "key.narrowed", subject_id=key.id, **_audit_details(key))
        return after


def revoke_key(clinic: Clinic, actor: Actor | None, *, key_id: UUID) -> KeyView:
    with clinic.db.write() as session:
        key = _lock_key(session, key_id)
        key.disabled_at = key.disabled_at or now()
        audit(session, actor, "key.revoked", subject_id=key.id)
        return KeyView.model_validate(key)


def actor_for_key(clinic: Clinic, *, token: str) -> Actor | None:
    with clinic.db.look_up() as connection:
        row = connection.execute(_ACTOR_FOR_TOKEN, {"token_hash": hash_token(token)}).first()
    return None if row is None else Actor.model_validate(row)


def _made(session: Session) -> list[tuple[Account, Account]]:
    """Each key and client with its maker, whom the audit trail knows."""
    maker = aliased(Account)
    pairs = (
        select(Account, maker)
        .join_from(AuditEvent, Account, Account.id == AuditEvent.subject_id)
        .join(maker, maker.id == AuditEvent.actor_id)
        .where(AuditEvent.action.in_(("key.created", "client.registered")))
    )
    return [(made, by) for made, by in session.execute(pairs.order_by(Account.name))]


def _traced(session: Session) -> dict[UUID, list[Account]]:
    """An admin's key can make more keys, and whoever made it may hold those too."""
    pairs = _made(session)
    maker_ids = {made.id: maker.id for made, maker in pairs}
    traced: dict[UUID, list[Account]] = {}
    for made, _ in pairs:
        source = made.id
        while made.disabled_at is None and source in maker_ids:
            source = maker_ids[source]
            traced.setdefault(source, []).append(made)
    return traced


def _lock_key(session: Session, key_id: UUID) -> ApiKey:
    if key := session.scalar(select(ApiKey).where(ApiKey.id == key_id).with_for_update(key_share=True)):
        return key
    raise NotFound("There is no such key.")


def _audit_details(key: ApiKey) -> dict[str, str]:
    limits = {limit: "yes" for limit in ("read_only", "own_cases_only") if getattr(key, limit)}
    return {"role": key.role, **practice_details(key), **limits}
