"""A signed visit as the DocumentReference and the DiagnosticReport that an EHR is sent."""

from base64 import b64encode
from dataclasses import dataclass

from app.chart.formatting import lesion_name
from app.chart.schemas.visits import SignatureView, VisitView
from app.chart.terms import CaseStatus
from app.fhir.diagnoses import histology_concept
from app.fhir.elements import MACHINE_MADE, Json, concept, person, reference, resource, uuid_identifier
from app.fhir.report import CONSULT_NOTE, DISCLAIMER, PDF
from app.fhir.terminology import STANDING

_CLINICAL_NOTE = concept(
    "http://hl7.org/fhir/us/core/CodeSystem/us-core-documentreference-category",
    "clinical-note",
    "Clinical Note",
)
_TITLE = "Skin check"


@dataclass(frozen=True)
class Letter:
    visit: VisitView
    signature: SignatureView
    pdf: bytes
    patient_id: str  # these two are the EHR's
    encounter_id: str | None

    def document(self, replaced: list[str]) -> Json:
        return resource(
            "DocumentReference",
            None,
            masterIdentifier=uuid_identifier(self.signature.id),
            identifier=[uuid_identifier(self.signature.id), uuid_identifier(self.visit.id)],
            status="current",
            docStatus=self._status,
            type=CONSULT_NOTE,
            category=[_CLINICAL_NOTE],
            subject=reference("Patient", self.patient_id),
            date=self.signature.created_at,
            author=[person(self.signature.author)],
            relatesTo=[
                {"code": "replaces", "target": reference("DocumentReference", each)} for each in replaced
            ],
            description=_TITLE,
            content=[{"attachment": self._attachment}],
            context={"encounter": [self._encounter], "period": {"start": self.visit.created_at}},
        )

    def report(self) -> Json:
        cases = [
            case for case in self.visit.cases if case.status is not CaseStatus.WITHDRAWN or case.specimens
        ]
        lines = [
            f"{lesion_name(case.lesion)}. {case.standing.title}. {case.standing.advice}" for case in cases
        ]
        diagnoses = [
            histology_concept(case.standing.diagnosis, case) for case in cases if case.standing.diagnosis
        ]
        return resource(
            "DiagnosticReport",
            None,
            meta={"security": [MACHINE_MADE]},
            identifier=[uuid_identifier(self.visit.id)],
            status=self._status,
            code=CONSULT_NOTE,
            subject=reference("Patient", self.patient_id),
            encounter=self._encounter,
            effectiveDateTime=self.visit.created_at,
            issued=self.signature.created_at,
            resultsInterpreter=[person(self.signature.author)],
            conclusion="\n".join(filter(None, [*lines, self.visit.note, DISCLAIMER])),
            # Of the worst lesion only: a "likely benign" beside it could be read as the visit's.
            conclusionCode=[*diagnoses, *(STANDING.concept(case.standing.code) for case in cases[:1])],
            presentedForm=[self._attachment],
        )

    @property
    def _status(self) -> str:
        return "final" if self.signature.number == 1 else "amended"

    @property
    def _encounter(self) -> Json | None:
        return reference("Encounter", self.encounter_id) if self.encounter_id else None

    @property
    def _attachment(self) -> Json:
        data = b64encode(self.pdf).decode()
        return {"contentType": PDF, "data": data, "title": _TITLE, "creation": self.signature.created_at}
