"""The product's own code systems, derived from the terms that it declares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from app.chart.details import History
from app.chart.terms import Action, CaseStatus, Decision, StandingCode
from app.fhir.elements import Json, concept, resource
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Concern
from ml.vocabulary import FINDINGS, Ethnicity, Geography, Pathology, Side, Site

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
LOINC_AGE = "30525-0"
EXTERNAL_ID = "urn:lesionwise:external-id"
ORDER_NUMBER = "urn:lesionwise:order-number"
DERMOSCOPY = "446078004"  # in SNOMED CT
DICOM = "http://dicom.nema.org/resources/ontology/DCM"


@dataclass(frozen=True)
class CodeSystem:
    id: str
    description: str
    displays: Mapping[str, str]
    definitions: Mapping[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"urn:lesionwise:{self.id}"

    def concept(self, code: str) -> Json:
        return concept(self.url, code, self.displays[code])

    def published(self) -> Json:
        return resource(
            "CodeSystem",
            self.id,
            url=self.url,
            name=f"Lesionwise{self.id.title().replace('-', '')}",
            status="active",
            description=self.description,
            caseSensitive=True,
            content="complete",
            count=len(self.displays),
            concept=[
                {"code": code, "display": display, "definition": self.definitions.get(code)}
                for code, display in self.displays.items()
            ],
        )


def _labels(terms: Iterable[StrEnum]) -> dict[str, str]:
    return {term.value: getattr(term, "label", term.replace("_", " ").capitalize()) for term in terms}


FINDING = CodeSystem(
    "finding",
    "Dermoscopic findings. Each is present, absent or not assessed.",
    {finding.name: finding.label for finding in FINDINGS},
    {finding.name: finding.definition for finding in FINDINGS},
)
CONCERN = CodeSystem(
    "concern",
    "The clinician's own worry. Any of these rules out a likely benign outcome.",
    {name: str(concern.title) for name, concern in Concern.model_fields.items()},
)
HISTORY = CodeSystem(
    "history",
    "The patient's history. Immunosuppression or an earlier melanoma makes a referral more urgent.",
    {name: str(each.title) for name, each in History.model_fields.items()},
)
FACT = CodeSystem(
    "fact",
    "What else is known of the patient and the lesion.",
    {
        "age": "Age",
        "fitzpatrick": "Fitzpatrick skin type",
        "ethnicity": "Ethnicity",
        "geography": "Where the patient lives",
        "size_mm": "Longest diameter",
        "side": "Side of the body",
    },
)
RESULT = CodeSystem(
    "result",
    "What the model and the clinicians conclude.",
    {
        "assessment": "Model assessment",
        "refer_to_expert": "Referred to an expert",
        "reason": "Reason to refer or retake",
        "cancer_risk": "Cancer or precancer",
        "entropy": "Predictive entropy in nats",
        "cannot_rule_out": "Cannot be ruled out",
        "bcc_findings": "BCC probability from the findings",
        "bcc_image": "BCC probability from the image",
        "bcc_fused": "BCC probability from both",
        "referral": "Expert review of a skin lesion",
        "verdict": "Expert's verdict",
        "impression": "Expert's impression",
        "due": "When the expert's advice is due",
        "plan": "Clinician's plan",
        "recall": "When to see the lesion again",
        "histology": "Histology",
    },
    {"cancer_risk": "Melanoma, basal or squamous cell carcinoma, or actinic keratosis."},
)
DIAGNOSIS = CodeSystem(
    "diagnosis", "The model's eight classes, and three more that only histology gives.", _labels(Pathology)
)
OUTCOME = CodeSystem(
    "outcome",
    "How an assessment ends.",
    {**_labels(Outcome), "not_cleared": "Not cleared"},
    {"not_cleared": "The model said likely benign, but an expert is awaited or the record says otherwise."},
)
STANDING = CodeSystem(
    "standing", "The conclusion by the best evidence: the one code to act on.", _labels(StandingCode)
)
CASE_STATUS = CodeSystem("case-status", "What a case is waiting for.", _labels(CaseStatus))
DECISION = CodeSystem("decision", "An expert's answer to a referral.", _labels(Decision))
PLAN = CodeSystem("plan", "What the clinician decided to do.", _labels(Action))
SITE = CodeSystem("site", "Where the lesion is.", _labels(Site))
# The systems of the facts whose values are codes.
FACT_VALUES = {
    "side": CodeSystem("side", "The side of the body.", _labels(Side)),
    "ethnicity": CodeSystem("ethnicity", "Ethnicity, as the BCC network takes it.", _labels(Ethnicity)),
    "geography": CodeSystem("geography", "Latitude, as the BCC network takes it.", _labels(Geography)),
}
CODE_SYSTEMS = (
    *(FINDING, CONCERN, HISTORY, FACT, SITE, *FACT_VALUES.values()),
    *(RESULT, DIAGNOSIS, OUTCOME, STANDING, CASE_STATUS, DECISION, PLAN),
)
