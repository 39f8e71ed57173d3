"""A link with which a phone adds photos to one visit for a few minutes, and can read nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from sqlalchemy import delete, select

from app.access.accounts.actor import Actor
from app.access.accounts.credentials import hash_token, new_token
from app.access.accounts.models import Account
from app.chart.models import PhoneLink
from app.chart.schemas.visits import IssuedPhoneLink, PhonePhoto, PhoneSession
from app.chart.visits.access import find_visit, lock_visit
from app.chart.visits.reading import audit_visit, code_of
from app.chart.visits.tray import add_photo
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Conflict, Forbidden, Invalid
from app.platform.storage.tables import now

LIFETIME = timedelta(minutes=15)
MOST_UPLOADS = 60
_ABOUT_THE_TRAY = ("already_placed", "tray_full")


class TooManyPhotos(AppError):
    status = 429
    code = "too_many_photos"


@dataclass(frozen=True)
class Phone:
    actor: Actor
    visit_id: UUID
    patient_id: UUID
    expires_at: datetime

    @property
    def session(self) -> PhoneSession:
        return PhoneSession(
            code=code_of(self.visit_id), seconds_left=int((self.expires_at - now()).total_seconds())
        )


def issue_link(clinic: Clinic, actor: Actor, *, visit_id: UUID, page_url: str) -> IssuedPhoneLink:
    """It ends the visit's other link and the actor's. The token follows a #, which browsers never send."""
    token = new_token()
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        ended = (PhoneLink.visit_id == visit_id) | (PhoneLink.author_id == actor.id)
        session.execute(delete(PhoneLink).where(ended))
        link = PhoneLink(
            visit_id=visit_id, author_id=actor.id, token_hash=hash_token(token), expires_at=now() + LIFETIME
        )
        session.add(link)
        audit_visit(session, actor, "visit.phone_link_made", visit.patient.main.id, visit_id)
    return IssuedPhoneLink(
        url=f"{page_url}#{token}", expires_at=link.expires_at, reachable=is_reachable(page_url)
    )


def end_link(clinic: Clinic, actor: Actor, *, visit_id: UUID) -> None:
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        session.execute(delete(PhoneLink).filter_by(visit_id=visit_id))
        audit_visit(session, actor, "visit.phone_link_ended", visit.patient.main.id, visit_id)


def is_reachable(url: str) -> bool:
    """False if it surely is not: on a phone, such an address means the phone itself."""
    host = urlsplit(url).hostname or "localhost"
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] != "localhost"
    return not (address.is_loopback or address.is_unspecified)


def admit_phone(clinic: Clinic, *, token: str, uploading: bool = False) -> Phone:
    """Call it before an upload's body is read."""
    live = select(PhoneLink).where(PhoneLink.token_hash == hash_token(token), PhoneLink.expires_at > now())
    with clinic.db.read() as session:  # so that neither strangers nor an idle phone take the lock for writing
        connected = session.scalar(live.with_only_columns(PhoneLink.connected))
    if connected is None:
        raise _ended()
    with clinic.db.write() if uploading or not connected else clinic.db.read() as session:
        link = session.scalar(live.with_for_update())
        if link is None or (author := session.get_one(Account, link.author_id)).disabled_at:
            raise _ended()
        if uploading and link.uploads >= MOST_UPLOADS:
            raise TooManyPhotos(f"One code takes {MOST_UPLOADS} photos. Scan a new one to go on.")
        link.connected, link.uploads = True, link.uploads + uploading
        actor = Actor.model_validate(author)
        return Phone(
            actor, link.visit_id, find_visit(session, actor, link.visit_id).patient_id, link.expires_at
        )


def add_from_phone(clinic: Clinic, phone: Phone, *, image: bytes) -> PhonePhoto:
    """Gives what is wrong with the photo, and nothing of its result. Run it through the gate."""
    try:
        photo = add_photo(
            clinic,
            phone.actor,
            visit_id=phone.visit_id,
            image=image,
            patient_id=phone.patient_id,
            amend=True,  # a signature ends the links before it
            source="phone",
        )
    except (Conflict, Invalid) as refusal:
        if refusal.code in _ABOUT_THE_TRAY or [each.field for each in refusal.fields] == ["image"]:
            raise
        # Any other message may say something of the patient.
        raise Conflict("The visit did not take this photo. Check the visit on the computer.") from None
    return PhonePhoto(retake_reasons=photo.reasons)


def _ended() -> Forbidden:
    return Forbidden("This code has ended. Scan a new one from the visit on the computer.", code="link_ended")
