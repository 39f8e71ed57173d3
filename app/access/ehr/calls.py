"""Authenticating a CDS Hooks call: a JWT that a registered EHR signed for this one request."""

from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from app.access.accounts.credentials import hash_token
from app.access.ehr.models import Ehr, EhrCall
from app.access.ehr.registry import connected_ehrs
from app.access.smart.signatures import InvalidClient, KeySource, unverified, verified_jti
from app.platform.clinic import Clinic
from app.platform.errors import NotSignedIn
from app.platform.storage.tables import now

_LONGEST_TOKEN = timedelta(hours=1)  # CDS Hooks sets no limit, but a `jti` cannot be kept for ever


def calling_ehr(clinic: Clinic, *, token: str, audience: str) -> Ehr:
    try:
        ehr = _ehr_issuing(clinic, unverified(token)[1])
        keys = KeySource(ehr.settings.cds_jwks, ehr.settings.cds_jwks_url)
        jti = verified_jti(token, keys=keys, audience=audience, longest=_LONGEST_TOKEN)
    except InvalidClient as refusal:
        raise NotSignedIn(refusal.message) from None
    try:
        with clinic.db.write() as session:
            session.execute(delete(EhrCall).where(EhrCall.expires_at < now()))
            session.add(
                EhrCall(ehr_id=ehr.id, jti_hash=hash_token(jti), expires_at=now() + 2 * _LONGEST_TOKEN)
            )
    except IntegrityError:
        raise NotSignedIn("This jti has been used. Sign a new token for each call.") from None
    return ehr


def _ehr_issuing(clinic: Clinic, issuer: str) -> Ehr:
    with clinic.db.read() as session:
        for ehr in connected_ehrs(session):
            settings = ehr.settings
            has_keys = settings.cds_jwks or settings.cds_jwks_url
            if has_keys and issuer.rstrip("/") == (settings.cds_issuer or settings.fhir_url).rstrip("/"):
                return ehr
    raise InvalidClient("No EHR is registered with this iss and a key set for CDS Hooks.")
