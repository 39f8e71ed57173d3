"""From a submitted Bundle to an image and a case. Every error gives its path in the Bundle."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Self

from pydantic import ValidationError

from app.chart.schemas.entries import NewCase
from app.fhir import incoming
from app.fhir.body_site import place_of
from app.fhir.elements import HL7_SYSTEMS, URI_SYSTEM
from app.fhir.terminology import CONCERN, FACT, FACT_VALUES, FINDING, LOINC, LOINC_AGE, SNOMED
from app.fhir.values import period
from app.platform.errors import FieldError, Invalid
from app.platform.storage.tables import now
from ml.schemas.presentation import PatientProfile

_PRESENCE = {"52101004": True, "2667000": False}  # SNOMED CT's "present" and "absent"
_UNITS: dict[str, dict[str, float]] = {"age": {"a": 1, "mo": 1 / 12}, "size_mm": {"mm": 1, "cm": 10}}


def parse_bundle(sent: Any) -> incoming.Bundle:
    try:
        return incoming.Bundle.model_validate(sent)
    except ValidationError as error:
        raise Invalid.from_pydantic(
            {**fault, "loc": (_expression(fault["loc"]),)} for fault in error.errors(include_input=False)
        ) from None


def _expression(location: tuple[int | str, ...]) -> str:
    parts = location[:3] + location[4:]  # the fourth is the resource's type
    return "Bundle" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)


def field_of(observation: incoming.Observation) -> str:
    """The path, in a new case, of what an Observation states."""
    code = observation.code
    if code.codes_in(FINDING.url):
        return f"findings.{code.code_in(FINDING)}"
    if code.codes_in(CONCERN.url):
        return f"concern.{code.code_in(CONCERN)}"
    if code.codes_in(FACT.url):
        name = code.code_in(FACT)
        return f"{'patient' if name in PatientProfile.model_fields else 'lesion'}.{name}"
    if LOINC_AGE in code.codes_in(LOINC):
        return "patient.age"
    raise ValueError(f"The code must be one of {FINDING.url}, {CONCERN.url} or {FACT.url}.")


@dataclass
class Translation:
    bundle: incoming.Bundle
    image: bytes = b""
    values: dict[str, Any] = field(default_factory=dict)  # by path in the new case
    sources: dict[str, str] = field(default_factory=dict)  # where the Bundle gave each
    _path: str = "Bundle"

    @classmethod
    def of(cls, bundle: incoming.Bundle) -> Self:
        translation = cls(bundle)
        translation._check_counts()
        for index, entry in enumerate(bundle.entry):
            with translation._at(f"Bundle.entry[{index}].resource"):
                translation._read(entry.resource)
        return translation

    def new_case(self) -> NewCase:
        nested: dict[str, Any] = {}
        for path, value in self.values.items():
            part, _, name = path.rpartition(".")
            (nested.setdefault(part, {}) if part else nested)[name] = value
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

    def _check_counts(self) -> None:
        singles = (incoming.Patient, incoming.Binary, incoming.ServiceRequest, incoming.DiagnosticReport)
        if len(self._entries(incoming.Media)) != 1 or any(len(self._entries(kind)) > 1 for kind in singles):
            message = "A Bundle is one case: one Media, any Observations, and at most one of each other type."
            raise Invalid(message, field="Bundle.entry")

    def _set(self, path: str, value: object) -> None:
        if value is not None:
            if self.values.setdefault(path, value) != value:
                raise ValueError(f"This contradicts {self.sources[path]}.")
            self.sources.setdefault(path, self._path)

    def _read(self, sent: incoming.IncomingResource) -> None:
        if isinstance(sent, incoming.AboutPatient) and sent.subject:
            with self._at("subject"):
                if not any(e.is_named_by(sent.subject.reference) for e in self._entries(incoming.Patient)):
                    raise ValueError("The subject must be the Patient in this Bundle, named by its fullUrl.")
        if isinstance(sent, incoming.Media | incoming.Observation) and sent.bodySite:
            with self._at("bodySite"):
                place = place_of(sent.bodySite)
                self._set("lesion.site", place.site)
                self._set("lesion.side", place.side)
        if isinstance(sent, incoming.Media | incoming.DiagnosticReport):
            self._read_external_id(sent)
        match sent:
            case incoming.Patient():
                self._read_patient(sent)
            case incoming.Media():
                self._read_image(sent.content)
            case incoming.Observation():
                with self._at("code"):
                    path = field_of(sent)
                self._set(path, _value_of(sent, path))
            case incoming.ServiceRequest():
                self._set("concern.asks_expert", True)
                self._set("question", "\n".join(note.text for note in sent.note))

    def _read_external_id(self, sent: incoming.Media | incoming.DiagnosticReport) -> None:
        """The report's identifier, or else the image's."""
        if sent.identifier and (
            isinstance(sent, incoming.DiagnosticReport) or "external_id" not in self.values
        ):
            theirs = [identifier for identifier in sent.identifier if identifier.system != URI_SYSTEM]
            self.values["external_id"] = (theirs or sent.identifier)[0].value

    def _read_image(self, content: incoming.Attachment) -> None:
        attached = [
            entry.resource.data
            for entry in self.bundle.entry
            if isinstance(entry.resource, incoming.Binary) and entry.is_named_by(content.url)
        ]
        with self._at("content"):
            if not (content.data or attached):
                raise ValueError("Put the image in `data`, or in a Binary of this Bundle. No URL is fetched.")
            self.image, self.sources["image"] = content.data or attached[0], self._path

    def _read_patient(self, patient: incoming.Patient) -> None:
        self._set("patient.sex", None if patient.gender == "unknown" else patient.gender)
        if patient.identifier:
            with self._at("identifier"):
                chosen = _main_identifier(patient.identifier)
                self._set("patient.identifier", chosen.value)
                self._set("patient.issuer", chosen.system or (chosen.assigner and chosen.assigner.display))
        if patient.birthDate:
            with self._at("birthDate"):
                self._set("patient.age", _age(patient.birthDate, self._day_of_image()))

    def _day_of_image(self) -> date:
        for index, entry in enumerate(self.bundle.entry):
            if isinstance(entry.resource, incoming.Media) and entry.resource.createdDateTime:
                with self._at(f"Bundle.entry[{index}].resource.createdDateTime"):
                    return min(period(entry.resource.createdDateTime)[0], now()).date()
        return now().date()


def _main_identifier(identifiers: Sequence[incoming.Identifier]) -> incoming.Identifier:
    record_numbers = [each for each in identifiers if "MR" in each.type.codes_in(f"{HL7_SYSTEMS}/v2-0203")]
    for candidates in (identifiers, [each for each in identifiers if each.use == "usual"], record_numbers):
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError("Send one identifier, or mark one with the use `usual` or the type `MR`.")


def _age(birth_date: str, day: date) -> int:
    """The youngest that a partial date allows, so that no child passes for an adult."""
    start, end = period(birth_date)
    if start.date() > day:
        raise ValueError("The patient was born after the image was taken.")
    born = min((end - timedelta(microseconds=1)).date(), day)
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def _value_of(observation: incoming.Observation, path: str) -> object:
    if (
        sum(name.startswith("value") or name == "dataAbsentReason" for name in observation.model_fields_set)
        != 1
    ):
        raise ValueError("Give one value, or a dataAbsentReason for what was not assessed.")
    if observation.dataAbsentReason:
        return None
    part, _, name = path.partition(".")
    concept = observation.valueCodeableConcept or incoming.Concept()
    if part in ("findings", "concern"):
        coded = [_PRESENCE[code] for code in concept.codes_in(SNOMED) if code in _PRESENCE]
        if observation.valueBoolean is None and len(coded) != 1:
            raise ValueError("Give valueBoolean, or SNOMED CT 52101004 (present) or 2667000 (absent).")
        return coded[0] if coded else observation.valueBoolean
    if name in FACT_VALUES:
        return concept.code_in(FACT_VALUES[name])
    if name in _UNITS:
        amount = observation.valueQuantity
        if amount is None or (factor := _UNITS[name].get(amount.code or amount.unit)) is None:
            raise ValueError(f"Give valueQuantity, with the UCUM code {' or '.join(_UNITS[name])}.")
        return amount.value * factor // 1 if name == "age" else round(amount.value * factor, 6)
    if observation.valueInteger is None:
        raise ValueError("Give valueInteger.")
    return observation.valueInteger
