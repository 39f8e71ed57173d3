"""Which case a row is about. A result on the wrong lesion is worse than a wait, so nothing is guessed."""

from collections.abc import Sequence
from functools import lru_cache

from app.features.laboratory.records import Records, Visit, first_day, last_day
from ml.tables.laboratory import Specimen
from ml.tables.sites import Place, place_mentioned
from ml.vocabulary import Side, Site


class Mismatch(Exception):
    """Its argument says why a person must place the row."""


def visit_for(records: Records, specimen: Specimen) -> Visit:
    """Raises Mismatch unless one lesion fits. Of its visits, the one that awaits a specimen comes first."""
    names = {"case id": specimen.case_id, "external id": specimen.external_id, "patient": specimen.patient}
    by = next((kind for kind, name in names.items() if name), None)
    if by is None:
        raise Mismatch("The row has no case id, external id or patient identifier.")
    if not (found := records.named_by(specimen)):
        raise Mismatch(f"No case has this {by}.")
    if not (named := [visit for visit in found if _is_named(records, specimen, visit)]):
        raise Mismatch("The row's case id, external id, patient and issuer do not belong together.")
    if by == "patient" and len({visit.patient_id for visit in named}) > 1:
        raise Mismatch("Several patients have this identifier, and the row gives no issuer.")
    if not (fitting := [visit for visit in named if _fit(specimen, visit) is not None]):
        raise Mismatch(f"No case with this {by} is at this site and side.")
    if by != "patient" and len(named) == 1:
        return named[0]
    if not (in_time := [visit for visit in fitting if _fits_dates(specimen, visit)]):
        raise Mismatch("No case fits the date: the photo must be of that day, or before the biopsy.")
    return _one_visit(specimen, _one_lesion(specimen, in_time))


def _is_named(records: Records, specimen: Specimen, visit: Visit) -> bool:
    """A quick case has no patient to contradict the row's."""
    if visit.external_id and specimen.external_id not in (None, visit.external_id):
        return False
    if specimen.patient is None or visit.patient_id is None:
        return True
    return any(
        patient_id == visit.patient_id and specimen.issuer in (None, issuer)
        for patient_id, issuer in records.patients_named(specimen)
    )


def _fit(specimen: Specimen, visit: Visit) -> int | None:
    return _agreement(specimen.place, visit.site, visit.side, visit.label)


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


def _fits_dates(specimen: Specimen, visit: Visit) -> bool:
    if specimen.case_date:
        return first_day(visit.created_at) <= specimen.case_date <= last_day(visit.created_at)
    return specimen.day is None or first_day(visit.created_at) <= specimen.day


def _awaiting(specimen: Specimen, visits: Sequence[Visit]) -> list[Visit]:
    """A specimen taken before a biopsy was planned is not the one that is awaited."""
    return [
        visit
        for visit in visits
        if visit.biopsy_planned_at
        and (specimen.day is None or first_day(visit.biopsy_planned_at) <= specimen.day)
    ]


def _one_lesion(specimen: Specimen, visits: list[Visit]) -> list[Visit]:
    lesions = {visit.lesion_id for visit in visits}
    if len(lesions) == 1:
        return visits
    awaiting = _awaiting(specimen, visits)
    theirs = [visit for visit in visits if awaiting and visit.lesion_id == awaiting[0].lesion_id]
    others = [visit for visit in visits if visit not in theirs]
    if (
        not awaiting
        or any(visit.biopsy_planned_at for visit in others)
        or any((_fit(specimen, visit) or 0) > (_fit(specimen, awaiting[0]) or 0) for visit in others)
        or any(_may_be_its_report(specimen, visit) for visit in others)
    ):
        raise _several(visits)
    return theirs


def _may_be_its_report(specimen: Specimen, visit: Visit) -> bool:
    """Whether the row could repeat or correct a result that this visit already has."""
    day = specimen.biopsy_date
    return any(day is None or day <= last_day(result.created_at) for result in visit.standing) and not (
        specimen.reported_on
        and all(last_day(result.created_at) < specimen.reported_on for result in visit.standing)
    )


def _one_visit(specimen: Specimen, visits: list[Visit]) -> Visit:
    if awaiting := _awaiting(specimen, visits):
        return awaiting[0]
    if not (specimen.case_date or specimen.day):
        if not _fit(specimen, visits[0]):  # the one lesion on record need not be the one that was biopsied
            raise Mismatch("A patient alone names no lesion: the row needs a recorded site or a date.")
        if len(visits) > 1 and not any(visit.biopsy_planned_at or visit.standing for visit in visits):
            raise _several(visits)
    # Without the biopsy's date, a later visit may be a look at the scar.
    biopsied = [visit for visit in visits if visit.biopsy_planned_at or visit.standing]
    return (biopsied if biopsied and not specimen.biopsy_date else visits)[-1]


def _several(visits: Sequence[Visit]) -> Mismatch:
    return Mismatch(f"{len(visits)} cases fit, and the row's site, side and dates do not tell them apart.")
