"""Which case a row is about. A result on the wrong lesion is worse than a wait, so nothing is guessed."""

from collections.abc import Sequence
from functools import lru_cache

from app.chart.details import PatientDetails
from app.chart.rules.differences import identity_differences
from app.chart.rules.profile import Profile
from app.features.laboratory.records import Candidate, Records, first_day, last_day
from ml.tables.laboratory import Specimen
from ml.tables.sites import Place, place_mentioned
from ml.vocabulary import Side, Site


class Mismatch(Exception):
    """Its argument says why a person must place the row."""


def case_for(records: Records, specimen: Specimen) -> Candidate:
    """Raises Mismatch unless one lesion fits. Of its cases, the one that awaits a specimen comes first."""
    names = {"case id": specimen.case_id, "external id": specimen.external_id, "patient": specimen.patient}
    by = next((kind for kind, name in names.items() if name), None)
    if by is None:
        raise Mismatch("The row has no case id, external id or patient identifier.")
    if not (found := records.named_by(specimen)):
        raise Mismatch(f"No case has this {by}.")
    if not (named := [case for case in found if _is_named(records, specimen, case)]):
        raise Mismatch("The row's case id, external id, patient and issuer do not belong together.")
    if by == "patient" and len({case.patient_id for case in named}) > 1:
        raise Mismatch("Several patients have this identifier, and the row gives no issuer.")
    if any(_is_someone_else(specimen, records.details.get(case.patient_id)) for case in named):
        raise Mismatch("The row's name or birth date differs from the patient's record.")
    if not (fitting := [case for case in named if _fit(specimen, case) is not None]):
        raise Mismatch(f"No case with this {by} is at this site and side.")
    if by != "patient" and len(named) == 1:
        return named[0]
    if not (in_time := [case for case in fitting if _fits_dates(specimen, case)]):
        raise Mismatch("No case fits the date: the photo must be of that day, or before the biopsy.")
    return _one_case(specimen, _one_lesion(specimen, in_time))


def _is_named(records: Records, specimen: Specimen, case: Candidate) -> bool:
    """A quick case has no patient to contradict the row's."""
    if case.external_id and specimen.external_id not in (None, case.external_id):
        return False
    if specimen.patient is None or case.patient_id is None:
        return True
    return any(patient_id == case.patient_id for patient_id, _ in records.patients_meant(specimen))


def _is_someone_else(specimen: Specimen, details: PatientDetails | None) -> bool:
    if details is None:
        return False
    record = Profile((), details)
    return all(
        any(identity_differences(specimen.name, born, record)) for born in specimen.birth_dates or [None]
    )


def _fit(specimen: Specimen, case: Candidate) -> int | None:
    return _agreement(specimen.place, case.site, case.side, case.label)


@lru_cache(maxsize=4096)
def _agreement(place: Place, site: Site | None, side: Side | None, label: str | None) -> int | None:
    """None if the lesion is elsewhere; 1 if its site is the row's, 2 if its label is, and 0 if unknown."""
    labelled = place_mentioned(label or "")
    if not labelled.is_coherent:  # such as "back, near the left arm"
        labelled = Place()
    if (place.side and side and place.side is not side) or not place.could_be(labelled):
        return None
    # A heel recorded under the leg is still the row's heel.
    if place.site and place.site is labelled.site and place.regions and labelled.regions:
        return 2
    if place.site is None or site is None:
        return 0
    return 1 if place.lies_at(site) else None


def _fits_dates(specimen: Specimen, case: Candidate) -> bool:
    if specimen.case_date:
        return first_day(case.created_at) <= specimen.case_date <= last_day(case.created_at)
    return specimen.day is None or first_day(case.created_at) <= specimen.day


def _awaiting(specimen: Specimen, cases: Sequence[Candidate]) -> list[Candidate]:
    """A specimen taken before a biopsy was planned is not the one that is awaited."""
    return [
        case
        for case in cases
        if case.biopsy_planned_at
        and (specimen.day is None or first_day(case.biopsy_planned_at) <= specimen.day)
    ]


def _one_lesion(specimen: Specimen, cases: list[Candidate]) -> list[Candidate]:
    lesions = {case.lesion_id for case in cases}
    if len(lesions) == 1:
        return cases
    awaiting = _awaiting(specimen, cases)
    theirs = [case for case in cases if awaiting and case.lesion_id == awaiting[0].lesion_id]
    others = [case for case in cases if case not in theirs]
    if (
        not awaiting
        or any(case.biopsy_planned_at for case in others)
        or any((_fit(specimen, case) or 0) > (_fit(specimen, awaiting[0]) or 0) for case in others)
        or any(_may_be_its_report(specimen, case) for case in others)
    ):
        raise _several(cases)
    return theirs


def _may_be_its_report(specimen: Specimen, case: Candidate) -> bool:
    """Whether the row could repeat or correct a result that this case already has."""
    day = specimen.biopsy_date
    return any(day is None or day <= last_day(result.created_at) for result in case.standing) and not (
        specimen.reported_on
        and all(last_day(result.created_at) < specimen.reported_on for result in case.standing)
    )


def _one_case(specimen: Specimen, cases: list[Candidate]) -> Candidate:
    if awaiting := _awaiting(specimen, cases):
        return awaiting[0]
    if not (specimen.case_date or specimen.day):
        if not _fit(specimen, cases[0]):  # the one lesion on record need not be the one that was biopsied
            raise Mismatch("A patient alone names no lesion: the row needs a recorded site or a date.")
        if len(cases) > 1 and not any(case.biopsy_planned_at or case.standing for case in cases):
            raise _several(cases)
    # Without the biopsy's date, a later photo may be a look at the scar.
    biopsied = [case for case in cases if case.biopsy_planned_at or case.standing]
    return (biopsied if biopsied and not specimen.biopsy_date else cases)[-1]


def _several(cases: Sequence[Candidate]) -> Mismatch:
    return Mismatch(f"{len(cases)} cases fit, and the row's site, side and dates do not tell them apart.")
