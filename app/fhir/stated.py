"""What a submitted Observation states."""

from app.chart.details import History
from app.features.ehr.elements import Concept
from app.fhir import incoming
from app.fhir.incoming import code_in
from app.fhir.terminology import CONCERN, FACT, FACT_VALUES, FINDING, HISTORY, LOINC, LOINC_AGE, SNOMED
from ml.schemas.presentation import PatientProfile

_PRESENCE = {"52101004": True, "2667000": False}  # SNOMED CT's "present" and "absent"
_UNITS: dict[str, dict[str, float]] = {"age": {"a": 1, "mo": 1 / 12}, "size_mm": {"mm": 1, "cm": 10}}


def field_of(observation: incoming.Observation) -> str:
    """The path, in a new case, of what an Observation states."""
    code = observation.code
    if code.codes_in(FINDING.url):
        return f"findings.{code_in(code, FINDING)}"
    if code.codes_in(CONCERN.url):
        return f"concern.{code_in(code, CONCERN)}"
    if code.codes_in(HISTORY.url):
        return f"patient.{code_in(code, HISTORY)}"
    if code.codes_in(FACT.url):
        name = code_in(code, FACT)
        return f"{'patient' if name in PatientProfile.model_fields else 'lesion'}.{name}"
    if LOINC_AGE in code.codes_in(LOINC):
        return "patient.age"
    raise ValueError(f"The code must be one of {FINDING.url}, {CONCERN.url}, {HISTORY.url} or {FACT.url}.")


def value_of(observation: incoming.Observation, path: str) -> object:
    if (
        sum(name.startswith("value") or name == "dataAbsentReason" for name in observation.model_fields_set)
        != 1
    ):
        raise ValueError("Give one value, or a dataAbsentReason for what was not assessed.")
    if observation.dataAbsentReason:
        return None
    part, _, name = path.partition(".")
    concept = observation.valueCodeableConcept or Concept()
    if part in ("findings", "concern") or name in History.model_fields:
        coded = [_PRESENCE[code] for code in concept.codes_in(SNOMED) if code in _PRESENCE]
        if observation.valueBoolean is None and len(coded) != 1:
            raise ValueError("Give valueBoolean, or SNOMED CT 52101004 (present) or 2667000 (absent).")
        return coded[0] if coded else observation.valueBoolean
    if name in FACT_VALUES:
        return code_in(concept, FACT_VALUES[name])
    if name in _UNITS:
        amount = observation.valueQuantity
        if amount is None or (factor := _UNITS[name].get(amount.code or amount.unit)) is None:
            raise ValueError(f"Give valueQuantity, with the UCUM code {' or '.join(_UNITS[name])}.")
        return amount.value * factor // 1 if name == "age" else round(amount.value * factor, 6)
    if observation.valueInteger is None:
        raise ValueError("Give valueInteger.")
    return observation.valueInteger
