"""What a referrer may plan: they follow the expert, and can always send the patient onward."""

from app.chart.models import Verdict
from app.chart.rules.evidence import Doubt
from app.chart.rules.state import CaseState
from app.chart.rules.timeline import fears_cancer
from app.chart.terms import Action, Decision


def actions_for_referrer(state: CaseState) -> list[Action]:
    if state.conclusion.code.reassures and not state.holds and not state.evidence.waiting:
        return [Action.DISCHARGE, Action.MONITOR, Action.REFER_ONWARD]
    advised = _advice_to_follow(state)
    return [
        action for action in Action if action is Action.REFER_ONWARD or (advised and action.value == advised)
    ]


def _advice_to_follow(state: CaseState) -> Decision | None:
    """A plan answers for the whole lesion, so a mild one must pass over nothing that the expert did not."""
    case, verdict, plan = state.evidence, state.facts.verdict, state.evidence.plan
    if verdict is None or case.waiting or case.timeline.cancer:
        return None
    if verdict is not case.open_verdict and not (
        plan and plan.action.value in (verdict.decision, "refer_onward")
    ):
        return None  # the clinic has planned otherwise since, or histology has come
    if verdict.decision.takes_specimen:
        return verdict.decision
    outweighed = any(
        fear.source is not verdict
        and (
            isinstance(fear.source, Verdict)
            or fear.raised_at > verdict.created_at
            or fear.position > case.position
        )
        for fear in case.timeline.fears
    )
    others_wait = any(hold.doubt is Doubt.REFERRAL for hold in state.holds)
    contradicts = verdict.decision is Decision.DISCHARGE and fears_cancer(verdict)
    return None if outweighed or others_wait or contradicts or case.timeline.awaited else verdict.decision
