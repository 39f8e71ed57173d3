"""A lesion's specimens: which are awaited, what they conclude, and which call for a plan."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.chart.models import Histology, Plan
from app.chart.rules.facts import CaseFacts, Specimen
from app.chart.terms import BENIGN, MALIGNANT
from ml.vocabulary import Invasion, Margins, Pathology

_GRAVEST_FIRST = (*MALIGNANT, *BENIGN, Pathology.NO_RESIDUAL)


class Received(NamedTuple):
    specimen: Specimen
    facts: CaseFacts  # the case that holds it
    speaks_until: int  # the position of the last of the lesion's cases that it was taken for


def follow_specimens(cases: Sequence[CaseFacts]) -> tuple[list[Received], dict[int, Plan]]:
    """The lesion's specimens as they arrived, and by the position of its case each plan still awaiting one.

    An amendment is no new specimen, so it ends no wait. Nor does a later plan, unless it says so.
    """
    events: list[tuple[int, Plan | Specimen]] = []
    for position, facts in enumerate(cases):
        events += [(position, plan) for plan in facts.case.plans]
        events += [(position, specimen) for specimen in facts.specimens]
    events.sort(key=lambda each: each[1].created_at if isinstance(each[1], Plan) else each[1].received_at)
    received, awaited = [], dict[int, Plan]()
    for position, event in events:
        if isinstance(event, Specimen):
            answered = answered_by(position, awaited, is_first=event is cases[position].specimens[0])
            received.append(Received(event, cases[position], max(position, answered or 0)))
            awaited = {at: plan for at, plan in awaited.items() if at != answered}
            continue
        if event.cancels_biopsy and not awaited.pop(position, None):
            awaited.clear()
        if event.action.takes_specimen:
            awaited[position] = event
    return received, awaited


def answered_by(position: int, awaited: Iterable[int], *, is_first: bool) -> int | None:
    """Whose wait a new specimen in the case at `position` ends: that case's own, or else the oldest.

    A case's first result may be an old one entered late, so it ends no later case's wait.
    """
    waits = sorted(at for at in awaited if at <= position or not is_first)
    return position if position in waits else next(iter(waits), None)


def gravest(specimens: Iterable[Specimen]) -> Specimen | None:
    """Of equals, the one that arrived first."""
    return min(
        specimens, key=lambda each: (_GRAVEST_FIRST.index(each.diagnosis), each.received_at), default=None
    )


def needs_plan(specimen: Specimen, last_plan: Plan | None) -> bool:
    """A cancer or an involved margin does, and again if an amendment makes it graver."""
    result = specimen.result
    if not (result.is_cancer or result.margins is Margins.INVOLVED):
        return False
    seen = [each for each in specimen.results if last_plan and each.created_at < last_plan.created_at]
    return not seen or _is_graver(result, than=seen[-1])


def _is_graver(result: Histology, *, than: Histology) -> bool:
    return (
        result.diagnosis != than.diagnosis
        or (result.breslow_mm or 0) > (than.breslow_mm or 0)
        or (result.invasion is Invasion.INVASIVE and than.invasion is not Invasion.INVASIVE)
        or (
            result.margins in (Margins.CLOSE, Margins.INVOLVED)
            and than.margins not in (result.margins, Margins.INVOLVED)
        )
    )
