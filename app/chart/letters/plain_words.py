"""A case as it is explained to the patient."""

from collections.abc import Iterator

from app.chart.formatting import day
from app.chart.schemas.cases import CaseView
from app.chart.terms import Action, Need, StandingCode
from ml.vocabulary import Pathology

WATCH_FOR = (
    "grows, or changes its shape or colour",
    "has an uneven edge or several colours",
    "itches, hurts, bleeds or crusts",
    "does not heal within four weeks",
    "is new, or looks unlike your other spots",
)
ASK_US = (
    "No check finds every skin cancer. Look at your skin once a month, and contact us without waiting for "
    "your next appointment if any spot, even one that looked harmless:"
)
SUN = "In strong sun, keep to the shade, cover up and use sunscreen of SPF 30 or more. Do not use sunbeds."
HIGH_RISK = "Your medical history makes skin cancer more likely, so these checks matter all the more."

_FOUND = {
    Pathology.MEL: "melanoma, a skin cancer that needs prompt treatment",
    Pathology.SCC: "squamous cell carcinoma, a skin cancer that treatment usually cures",
    Pathology.BCC: "basal cell carcinoma, a slow-growing skin cancer that treatment almost always cures",
    Pathology.AKIEC: "abnormal cells in the top layer of the skin, which can become a cancer if left alone",
    Pathology.OTHER_MALIGNANT: "a cancer, which we will explain to you",
}
_MEANINGS = {
    StandingCode.LIKELY_BENIGN: "This spot looks harmless.",
    StandingCode.BENIGN_ON_HISTOLOGY: "The laboratory found no cancer in this spot.",
    StandingCode.SUSPICIOUS: "This spot might be a skin cancer, or damage that can turn into one. "
    "A photo cannot tell for certain.",
    StandingCode.UNCERTAIN: "We cannot yet say whether this spot is harmless.",
    StandingCode.NOT_CLEARED: "The photo alone does not show that this spot is harmless.",
    StandingCode.RETAKE: "We have no clear photo of this spot, so we cannot yet say whether it is harmless.",
}
_PLANS = {
    Action.DISCHARGE: "Your clinician has decided that it needs no further appointment.",
    Action.MONITOR: "We will keep an eye on it.",
    Action.BIOPSY: "The plan is to take a small sample of it for the laboratory, with the skin numbed.",
    Action.EXCISE: "The plan is to remove it, with the skin numbed, and send it to the laboratory.",
    Action.TREAT: "The plan is to treat it. Your clinician will explain how.",
    Action.REFER_ONWARD: "We are referring you to another specialist for it.",
}


def meaning_of(case: CaseView) -> str:
    standing = case.standing
    if standing.cancer and standing.diagnosis:
        return f"The laboratory found {_FOUND[standing.diagnosis]}."
    return _MEANINGS[standing.code]


def next_steps(case: CaseView, *, planned: bool) -> Iterator[str]:
    """`planned` says that the case's plan was made on what it now shows."""
    waiting = case.referral is not None and case.referral.answered_at is None
    plan = case.plan if planned and case.need is None else None
    if plan and plan.action.takes_specimen and not case.biopsy_planned_at:
        plan = None  # it has been carried out
    if plan and not (plan.action is Action.DISCHARGE and (waiting or case.biopsy_planned_at)):
        yield _PLANS[plan.action]
    elif case.need is Need.RETAKE:
        yield "It needs a new photo."
    elif not (case.standing.reassuring or waiting or case.biopsy_planned_at or case.recall_on):
        yield "We will tell you what happens next. If you have not heard within a week, contact us."
    if waiting:
        yield "A specialist will look at the photo. If you have not heard within two weeks, contact us."
    if case.biopsy_planned_at:
        yield "If you have no laboratory result four weeks after the procedure, contact us."
    if case.recall_on:
        yield f"We would like to see it again around {day(case.recall_on)}."
