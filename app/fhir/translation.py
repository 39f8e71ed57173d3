"""From a submitted Bundle to photos and a case. Every error gives its path in the Bundle."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any, NamedTuple, Self

from pydantic import ValidationError

from app.chart.cases.photos import Upload
from app.chart.schemas.entries import Identifier, NewCase
from app.chart.terms import ImageKind
from app.features.ehr.elements import Concept, Reference
from app.fhir import incoming
from app.fhir.body_site import place_of
from app.fhir.conditions import PatientTarget, Target
from app.fhir.elements import URI_SYSTEM
from app.fhir.referrals import URGENCIES
from app.fhir.stated import field_of, value_of
from app.fhir.terminology import DERMOSCOPY, DICOM, SNOMED
from app.fhir.values import Token, period
from app.platform.errors import FieldError, Invalid
from app.platform.storage.tables import now
from ml.tables.ages import age_on

MAX_PHOTOS = 6
_SINGLE = (incoming.Patient, incoming.ServiceRequest, incoming.DiagnosticReport)
# Passing over one of these is a warning, since a clinician may have expected it to be read.
_CLINICAL = {
    *("description", "extension", "interpretation", "occurrenceDateTime", "occurrencePeriod"),
    *("diagnosis", "orderDetail", "priority", "reasonCode", "reasonReference", "supportingInfo"),
}


class Remark(NamedTuple):
    severity: str
    text: str


def parse_bundle(sent: Any) -> incoming.Bundle:
    try:
        return incoming.Bundle.model_validate(sent)
    except ValidationError as error:
        raise Invalid.from_pydantic(
            {**fault, "loc": (_expression(fault["loc"]),)} for fault in error.errors(include_input=False)
        ) from None


def _expression(location: tuple[int | str, ...]) -> str:
    in_resource = location[2:3] == ("resource",)
    parts = location[:3] + location[4:] if in_resource else location  # the fourth is the resource's type
    return "Bundle" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)


@dataclass
class Translation:
    bundle: incoming.Bundle
    own_systems: Collection[str] = ()
    photos: list[Upload] = field(default_factory=list)  # a dermoscopic one first
    identifiers: list[Identifier] = field(default_factory=list)
    patient_target: PatientTarget | None = None
    values: dict[str, Any] = field(default_factory=dict)  # by path in the new case
    sources: dict[str, str] = field(default_factory=dict)  # where the Bundle gave each
    # These two are by the index of an entry.
    photo_of: dict[int, Upload] = field(default_factory=dict)
    remarks: dict[int, list[Remark]] = field(default_factory=lambda: defaultdict(list))
    _path: str = "Bundle"
    _index: int = 0

    @classmethod
    def of(cls, bundle: incoming.Bundle, own_systems: Collection[str] = ()) -> Self:
        translation = cls(bundle, own_systems)
        if any(len(translation._entries(kind)) > 1 for kind in _SINGLE):
            message = "A Bundle is one case, with at most one Patient, ServiceRequest and DiagnosticReport."
            raise Invalid(message, field="Bundle.entry")
        # The patient's age depends on the photo's date, and a subject on the patient.
        for read in (translation._read_photos, translation._read_patient, translation._read):
            for translation._index, entry in enumerate(bundle.entry):
                with translation._at(f"Bundle.entry[{translation._index}].resource"):
                    read(entry)
            translation._choose_photo()
        return translation

    def new_case(self, identifiers: list[Identifier]) -> NewCase:
        nested: dict[str, Any] = {"patient": {}}
        for path, value in self.values.items():
            part, _, name = path.rpartition(".")
            (nested.setdefault(part, {}) if part else nested)[name] = value
        if identifiers:
            nested["patient"] |= {**identifiers[0].model_dump(), "other_identifiers": identifiers[1:]}
        elif nested["patient"].pop("name", None):
            [index] = [
                n for n, each in enumerate(self.bundle.entry) if isinstance(each.resource, incoming.Patient)
            ]
            self.remarks[index].append(
                Remark("warning", "With no identifier this is a quick case, which keeps no name.")
            )
        try:
            return NewCase.model_validate(nested)
        except ValidationError as error:
            raise Invalid.from_pydantic(error.errors()) from None

    def locate(self, fault: FieldError) -> FieldError:
        """Point an error in the case at the element of the Bundle that gave the value."""
        return FieldError(field=self.sources.get(fault.field, fault.field), message=fault.message)

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        outer, self._path = self._path, place if place.startswith("Bundle") else f"{self._path}.{place}"
        try:
            yield
        except ValueError as error:
            raise Invalid(str(error), field=self._path) from None
        self._path = outer

    def _entries(self, kind: type[incoming.IncomingResource]) -> list[incoming.Entry]:
        return [entry for entry in self.bundle.entry if isinstance(entry.resource, kind)]

    def _set(self, path: str, value: object) -> None:
        if value is not None:
            if self.values.setdefault(path, value) != value:
                raise ValueError(f"This contradicts {self.sources[path]}.")
            self.sources.setdefault(path, self._path)

    def _remark(self, text: str, *, clinical: bool = False) -> None:
        self.remarks[self._index].append(Remark("warning" if clinical else "information", text))

    def _read_photos(self, entry: incoming.Entry) -> None:
        with self._at("content"):
            match sent := entry.resource:
                case incoming.Media():
                    taken = sent.createdDateTime or sent.createdPeriod.start
                    self._add_photo(sent.content, _kind_of(sent.modality, sent.view), taken)
                case incoming.DocumentReference():
                    for attachment in sent.photos:
                        self._add_photo(attachment, _kind_of(sent.type), None)

    def _add_photo(self, content: incoming.Attachment, kind: ImageKind, taken: str | None) -> None:
        binaries = {
            index: entry.resource.data
            for index, entry in enumerate(self.bundle.entry)
            if isinstance(entry.resource, incoming.Binary) and entry.is_named_by(content.url)
        }
        if not (data := content.data or next(iter(binaries.values()), None)):
            raise ValueError("Put the image in `data`, or in a Binary of this Bundle. No URL is fetched.")
        with self._at(f"Bundle.entry[{self._index}].resource.createdDateTime" if taken else "creation"):
            taken_on = _day_of(written) if (written := taken or content.creation) else None
        if taken_on and taken_on > now().date() + timedelta(days=1):
            self._remark("The photo's date is in the future, so today's is used.", clinical=True)
            taken_on = None
        photo = next((each for each in self.photos if each.data == data), None)
        if photo is None:
            self.photos.append(photo := Upload(data, kind, self._path, taken_on))
        self.photo_of.update(dict.fromkeys((self._index, *binaries), photo))

    def _choose_photo(self) -> None:
        """With none marked as dermoscopic, the photo check decides whether the first is."""
        if not 0 < len(self.photos) <= MAX_PHOTOS:
            message = f"A Bundle is one lesion, with 1 to {MAX_PHOTOS} photos in Media or DocumentReferences."
            raise Invalid(message, field="Bundle.entry")
        self.photos.sort(key=lambda photo: photo.kind is not ImageKind.DERMOSCOPIC)
        self.sources["image"] = self.sources["taken_on"] = self.photos[0].field
        self._set("taken_on", self.photos[0].taken_on)

    def _read_patient(self, entry: incoming.Entry) -> None:
        if not isinstance(patient := entry.resource, incoming.Patient):
            return
        self._set("patient.sex", patient.sex)
        with self._at("name"):
            self._set("patient.name", patient.full_name)
        with self._at("identifier"):
            self.identifiers = list(patient.record_numbers(self.own_systems))
            self.sources["patient.identifier"] = self.sources["patient.other_identifiers"] = self._path
        if len(self.identifiers) < len(patient.identifier):
            self._remark("Identifiers that are old, have no system or are not record numbers are not kept.")
        if patient.birthDate:
            with self._at("birthDate"):
                self._read_birth_date(patient.birthDate)
        with self._at(f"Bundle.entry[{self._index}].request"):
            if entry.target:
                self.patient_target = PatientTarget(Target.of(entry.target), self._path)
            elif patient.id:
                self.patient_target = PatientTarget(Target(id=patient.id), self._path, only_if_known=True)

    def _read_birth_date(self, text: str) -> None:
        day = self.photos[0].taken_on or now().date()
        if _day_of(text) > day:
            raise ValueError("The patient was born after the image was taken.")
        if len(text) >= len("2027-01-31"):
            self._set("patient.birth_date", _day_of(text))
        else:  # the youngest that it allows, so that no child passes for an adult
            latest = (period(text)[1] - timedelta(days=1)).date()
            self._set("patient.age", age_on(day, min(latest, day)))

    def _read(self, entry: incoming.Entry) -> None:
        sent = entry.resource
        if isinstance(sent, incoming.AboutPatient) and sent.subject:
            with self._at("subject"):
                self._read_subject(sent.subject)
        if isinstance(sent, incoming.Media | incoming.Observation | incoming.ServiceRequest):
            self._read_site(sent.bodySite)
            self._read_words(sent)
        if isinstance(sent, incoming.DiagnosticReport | incoming.Media | incoming.DocumentReference):
            self._read_external_id(entry, sent)
        match sent:
            case incoming.Observation():
                with self._at("code"):
                    path = field_of(sent)
                self._set(path, value_of(sent, path))
            case incoming.ServiceRequest():
                self._read_order(sent)
            case incoming.Surrounding():
                self._remark(f"{sent.resourceType} changes no result, and is not kept.")
            case incoming.DocumentReference() if len(sent.photos) < len(sent.content):
                self._remark(
                    "Only photos are read. Put what the expert should know in a ServiceRequest's note.",
                    clinical=True,
                )
            case incoming.Binary() if self._index not in self.photo_of:
                self._remark("No photo names this Binary, so it is not read.", clinical=True)
        unread = [
            name
            for name in sent.passed_over
            if name in _CLINICAL or not isinstance(sent, incoming.Surrounding)
        ]
        if unread:
            self._remark(f"Not read or kept: {', '.join(unread)}.", clinical=not _CLINICAL.isdisjoint(unread))

    def _read_subject(self, subject: Reference) -> None:
        entries, address = self._entries(incoming.Patient), subject.reference or ""
        if any(entry.is_named_by(address) for entry in entries):
            return
        if subject.identifier and "?" not in address:
            number = subject.identifier.entry
            named = PatientTarget(Target(token=Token(number.issuer or "", number.identifier)), self._path)
        elif re.search(r"\bPatient[/?]", address):
            named = PatientTarget(Target.of(address), self._path, must_exist=True)
        else:
            raise ValueError(
                "Name the Patient in this Bundle by its fullUrl, or one on record by id or identifier."
            )
        earlier, token = self.patient_target, named.target.token
        if token and any(token.matches(each.issuer or "", each.identifier) for each in self.identifiers):
            return
        if earlier and earlier.target == named.target:
            self.patient_target = replace(earlier, only_if_known=False)
        elif earlier or entries:
            raise ValueError("This names another patient than the rest of the Bundle does.")
        else:
            self.patient_target = named

    def _read_site(self, sites: Concept | tuple[Concept, ...] | None) -> None:
        with self._at("bodySite"):
            for site in (sites,) if isinstance(sites, Concept) else sites or ():
                place = place_of(site)
                self._set("lesion.site", place.site)
                self._set("lesion.side", place.side)

    def _read_words(self, sent: incoming.Media | incoming.Observation | incoming.ServiceRequest) -> None:
        """Only a person can read them, so they go to the expert if one is asked."""
        reasons = () if isinstance(sent, incoming.Observation) else sent.reasonCode
        if not (words := [*(reason.in_words for reason in reasons), *(note.text for note in sent.note)]):
            return
        if self._entries(incoming.ServiceRequest):
            self.values["question"] = "\n".join([self.values.get("question", ""), *words]).strip()
            self.sources.setdefault("question", self._path)
        else:
            self._remark(
                "Notes and reasons are read only by an expert. Add a ServiceRequest to ask one.",
                clinical=True,
            )

    def _read_order(self, order: incoming.ServiceRequest) -> None:
        self._set("concern.asks_expert", True)
        self._set("requested_urgency", order.priority and URGENCIES[order.priority])
        numbers = [
            each for each in (*order.identifier, order.requisition) if each and each.system != URI_SYSTEM
        ]
        placed = [each for each in numbers if "PLAC" in each.types]
        self._set("order_number", next((each.value for each in (*placed, *numbers, *order.identifier)), None))

    def _read_external_id(
        self,
        entry: incoming.Entry,
        sent: incoming.Media | incoming.DocumentReference | incoming.DiagnosticReport,
    ) -> None:
        """The report's identifier, or else the first photo's."""
        is_report = isinstance(sent, incoming.DiagnosticReport)
        if not (is_report or self._index in self.photo_of):
            return
        with self._at(f"Bundle.entry[{self._index}].request"):
            token = Target.of(entry.target).token if entry.target else None
        theirs = [each.value for each in sent.identifier if each.system != URI_SYSTEM]
        values = [token.code] if token else theirs or [each.value for each in sent.identifier]
        if values and (is_report or "external_id" not in self.values):
            self.values["external_id"] = values[0]


def _day_of(text: str) -> date:
    """On the sender's calendar. A month or a year stands for its first day."""
    period(text)  # refuses what is not a date
    return period(text.partition("T")[0])[0].date()


def _kind_of(*concepts: Concept) -> ImageKind:
    """A photo is assessed unless it is marked as not dermoscopic."""
    words = " ".join(concept.in_words for concept in concepts).lower()
    codes = {(coding.system, coding.code) for concept in concepts for coding in concept.coding}
    if codes & {(SNOMED, DERMOSCOPY), (DICOM, "DMS")} or re.search("derm(at)?oscop", words):
        return ImageKind.DERMOSCOPIC
    if re.search("close.?up", words):
        return ImageKind.CLOSE_UP
    is_overview = (DICOM, "XC") in codes or re.search("overview|context|clinical photo", words)
    return ImageKind.CONTEXT if is_overview else ImageKind.DERMOSCOPIC
