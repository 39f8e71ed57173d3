"""Registering, changing and disconnecting EHRs."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor, Role
from app.access.audit.trail import audit
from app.access.ehr.models import Ehr
from app.access.ehr.schemas import Authentication, EhrSettings, EhrView, NewEhr
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.outbox.models import WriteBackTarget
from app.platform.storage.tables import now

MAX_EHRS = 8


def register_ehr(clinic: Clinic, actor: Actor, *, new: NewEhr) -> EhrView:
    from joserfc.jwk import ECKey, RSAKey

    keys: dict[str, RSAKey | ECKey] = {
        "RS384": RSAKey.generate_key(2048, auto_kid=True),
        "ES384": ECKey.generate_key("P-384", auto_kid=True),
    }
    private_keys = {alg: {**key.as_dict(private=True), "alg": alg} for alg, key in keys.items()}
    with clinic.db.write() as session:
        if len(connected_ehrs(session)) >= MAX_EHRS:
            raise Conflict(f"At most {MAX_EHRS} EHRs can be connected.", code="too_many_ehrs")
        ehr = Ehr(role=Role.CLINICIAN, read_only=True, private_keys=private_keys, links=[])
        _apply(session, ehr, new)
        audit(session, actor, "ehr.registered", subject_id=ehr.id)
        return EhrView.model_validate(ehr)


def change_ehr(clinic: Clinic, actor: Actor, *, ehr_id: UUID, new: NewEhr) -> EhrView:
    with clinic.db.write() as session:
        ehr = find_ehr(session, ehr_id)
        if new.fhir_url != ehr.settings.fhir_url:
            # Its users' and patients' ids would name other people there.
            message = "Another address is another EHR. Disconnect this one, and register that."
            raise Conflict(message, code="another_ehr", field="fhir_url")
        _apply(session, ehr, new)
        audit(session, actor, "ehr.changed", subject_id=ehr.id)
        return EhrView.model_validate(ehr)


def disconnect_ehr(clinic: Clinic, actor: Actor, *, ehr_id: UUID) -> EhrView:
    with clinic.db.write() as session:
        ehr = find_ehr(session, ehr_id)
        ehr.disabled_at, ehr.client_secret, ehr.private_keys, ehr.links = now(), None, {}, []
        _set_write_back(session, ehr, enabled=False)
        audit(session, actor, "ehr.disconnected", subject_id=ehr.id)
        return EhrView.model_validate(ehr)


def list_ehrs(clinic: Clinic) -> list[EhrView]:
    with clinic.db.read() as session:
        return list(map(EhrView.model_validate, connected_ehrs(session)))


def read_ehr(clinic: Clinic, *, ehr_id: UUID) -> EhrView:
    with clinic.db.read() as session:
        return EhrView.model_validate(find_ehr(session, ehr_id))


def public_keys(clinic: Clinic, *, ehr_id: UUID) -> list[dict[str, Any]]:
    with clinic.db.read() as session:
        keys = find_ehr(session, ehr_id).private_keys.values()
    public = ("kty", "kid", "alg", "n", "e", "crv", "x", "y")
    return [{"use": "sig", **{name: key[name] for name in public if name in key}} for key in keys]


def frame_origins(clinic: Clinic) -> list[str]:
    with clinic.db.read() as session:
        return sorted({origin for ehr in connected_ehrs(session) for origin in ehr.settings.frame_origins})


def connected_ehrs(session: Session) -> Sequence[Ehr]:
    return session.scalars(select(Ehr).filter_by(disabled_at=None).order_by(Ehr.created_at)).all()


def find_ehr(session: Session, ehr_id: UUID) -> Ehr:
    if ehr := session.scalar(select(Ehr).where(Ehr.id == ehr_id, Ehr.disabled_at.is_(None))):
        return ehr
    raise NotFound("There is no such EHR.")


def _apply(session: Session, ehr: Ehr, new: NewEhr) -> None:
    for other in connected_ehrs(session):
        if other is not ehr and {other.settings.fhir_url, other.settings.cds_issuer} & {
            new.fhir_url,
            new.cds_issuer or "",
        }:
            raise Conflict(
                f"{other.name} already has this address or issuer.", code="ehr_exists", field="fhir_url"
            )
    secret = new.client_secret or ehr.client_secret
    if new.authentication is Authentication.SECRET and not secret:
        raise Invalid("Enter the secret that the EHR gave.", field="client_secret")
    if new.client_secret and new.authentication is not Authentication.SECRET:
        raise Invalid("A secret is used only with the authentication `secret`.", field="client_secret")
    ehr.name, ehr.client_secret = new.name, secret if new.authentication is Authentication.SECRET else None
    ehr.settings = EhrSettings(**new.model_dump(include=set(EhrSettings.model_fields)))
    session.add(ehr)
    _set_write_back(session, ehr, enabled=new.writes_back)


def _set_write_back(session: Session, ehr: Ehr, *, enabled: bool) -> None:
    target = session.get(WriteBackTarget, ehr.id) or WriteBackTarget(id=ehr.id)
    target.enabled = enabled
    session.add(target)
