"""Putting a letter in the EHR exactly once, and retiring what it replaces.

Any step may be repeated: what is there is looked up first, and each create is conditional.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import update

from app.access.ehr.oauth import step
from app.fhir.elements import Json, uuid_identifier
from app.fhir.write_back.resources import Letter
from app.fhir.write_back.server import NOT_OFFERED, Server
from app.platform.clinic import Clinic
from app.platform.outbound.sending import SendingFailed
from app.platform.outbox.models import WriteBack

_DOCUMENT, _REPORT = "DocumentReference", "DiagnosticReport"
_IN_ERROR = "entered-in-error"


@dataclass
class Filing:
    clinic: Clinic
    server: Server
    row: WriteBack

    def withdraw_from(self, patient_id: str) -> None:
        with step("Withdrawing it from the wrong patient's chart"):
            for kind in self._kinds:
                for stored in self._standing(kind, patient_id):
                    self.server.update(stored | {"status": _IN_ERROR})

    def file(self, letter: Letter) -> None:
        with step("Sending the letter"):
            self._file_document(letter)
        if _REPORT in self._kinds:
            with step("Sending the report"):
                self._file_report(letter)

    @property
    def _kinds(self) -> list[str]:
        return [_DOCUMENT, _REPORT] if _REPORT in self.server.creates else [_DOCUMENT]

    def _file_document(self, letter: Letter) -> None:
        standing = self._standing(_DOCUMENT, letter.patient_id)
        older = [each for each in standing if not _has_identifier(each, letter.signature.id)]
        if len(older) == len(standing):
            self._create(
                letter.document([each["id"] for each in older]), letter.signature.id, letter.patient_id
            )
        for stored in older:
            with _unless_answered(*NOT_OFFERED):  # then `relatesTo` alone says so
                self.server.update(stored | {"status": "superseded"})

    def _file_report(self, letter: Letter) -> None:
        standing = self._standing(_REPORT, letter.patient_id)
        for stored in standing:
            self.server.update(letter.report() | {"id": stored["id"]})
        if not standing:
            with _unless_answered(403, 405):  # the server takes reports, but not from this client
                self._create(letter.report(), letter.visit.id, letter.patient_id)

    def _standing(self, kind: str, patient_id: str) -> list[Json]:
        """What one chart holds of this visit."""
        visit_id, found = self.row.visit_id, None
        with _unless_answered(*NOT_OFFERED):
            found = self.server.search(kind, patient=f"Patient/{patient_id}", identifier=_token(visit_id))
        if found is None and self.row.in_doubt == kind and not self.server.creates_once(kind):
            message = (
                "It may have arrived, but the EHR cannot be searched. If not, send it again from the visit."
            )
            raise SendingFailed(message)
        held = {each["id"]: each for each in found or () if _has_identifier(each, visit_id)}
        for address in self.row.created:  # a search may lag behind
            if address.startswith(f"{kind}/") and (resource_id := address.partition("/")[2]) not in held:
                with _unless_answered(404, 410):  # someone there has deleted it
                    held[resource_id] = self.server.read(kind, resource_id)
        theirs = (each for each in held.values() if _is_about(each, patient_id))
        # A visit that comes back to a chart revives its report, which a conditional create would find again.
        retired = ("superseded", _IN_ERROR) if kind == _DOCUMENT else ()
        return [each for each in theirs if each.get("status") not in retired]

    def _create(self, built: Json, identifier: UUID, patient_id: str) -> None:
        kind = built["resourceType"]
        self._note(in_doubt=kind, charts=sorted({*self.row.charts, patient_id}))
        try:
            resource_id = self.server.create(
                built, identifier=_token(identifier), patient=f"Patient/{patient_id}"
            )
        except SendingFailed as failure:
            if failure.status and 400 <= failure.status < 500:
                self._note(in_doubt=None)
            raise
        self._note(in_doubt=None, created=sorted({*self.row.created, f"{kind}/{resource_id}"}))

    def _note(self, **values: object) -> None:
        with self.clinic.db.write() as session:
            session.execute(update(WriteBack).filter_by(id=self.row.id).values(values))
        for name, value in values.items():
            setattr(self.row, name, value)


@contextmanager
def _unless_answered(*statuses: int) -> Iterator[None]:
    try:
        yield
    except SendingFailed as failure:
        if failure.status not in statuses:
            raise


def _is_about(stored: Json, patient_id: str) -> bool:
    subject = stored.get("subject")
    address = str(subject.get("reference", "")) if isinstance(subject, dict) else ""
    return f"/{address}".endswith(f"/Patient/{patient_id}")


def _token(own_id: UUID) -> str:
    return "{system}|{value}".format_map(uuid_identifier(own_id))


def _has_identifier(stored: Json, own_id: UUID) -> bool:
    identifiers = stored.get("identifier")
    value = uuid_identifier(own_id)["value"]
    return isinstance(identifiers, list) and any(
        isinstance(each, dict) and each.get("value") == value for each in identifiers
    )
