"""Random histories of a clinic, through the real services and database.

Set LESIONWISE_TEST_HISTORIES to live through more of them.
"""

import os
from contextlib import suppress
from datetime import timedelta
from itertools import count
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import select

from app.chart.care import plans
from app.chart.cases import corrections, intake
from app.chart.cases.filing import refile_case
from app.chart.changes import Change
from app.chart.columns import columns_of
from app.chart.histology.results import record_histology
from app.chart.models import Case, Lesion, Patient
from app.chart.reading import unaudited_views
from app.chart.review.referrals import refer_case
from app.chart.review.verdicts import give_verdict, undo_verdict
from app.chart.schemas.care import NewImpression, NewPlan, Seen
from app.chart.schemas.entries import Filing, NewCase
from app.chart.schemas.histology import NewHistology
from app.chart.schemas.review import NewReferral, NewVerdict
from app.chart.terms import Action, Decision
from app.fhir.report import reports
from app.platform.errors import Conflict, Forbidden
from app.platform.storage.tables import now
from ml.schemas.presentation import Presentation
from ml.vocabulary import CANCERS
from tests.scripted import picture_ending

HISTORIES = int(os.environ.get("LESIONWISE_TEST_HISTORIES", "8"))
PHOTOS = st.sampled_from(["likely_benign", "likely_benign", "suspicious", "uncertain", "retake"])
OPINIONS = st.sampled_from([None, "nv", "mel"])
VERDICTS = st.sampled_from(Decision).flatmap(
    lambda decision: st.builds(
        NewVerdict,
        decision=st.just(decision),
        diagnosis=OPINIONS | st.sampled_from(["other_benign", "other_malignant"]),
        within_days=st.sampled_from([None] if decision is Decision.DISCHARGE else [None, 14, 91]),
    )
)
AGES = st.sampled_from([None, None, None, 40, 9])
WHICH = st.integers(0, 5)
CORRECTIONS = st.sampled_from(
    [
        {"patient": {"age": 9}},
        {"patient": {"age": 40, "fitzpatrick": 6}},
        {"patient": {}},
        {"lesion": {"site": "nail"}},
        {"lesion": {"size_mm": 4}},
        {"concern": {"melanoma_features": True}},
        {"concern": {}},
        {"findings": {"arborizing_telangiectasia": True, "blue_gray_ovoids": True}},
        {"findings": {}},
    ]
)


@pytest.fixture
def database_url():
    return None


class ClinicHistory(RuleBasedStateMachine):
    """Everything that can happen to two patients. Subclasses say what must hold."""

    def __init__(self, clinic, actor):
        super().__init__()
        self.clinic, self.actor = clinic, actor
        self.identifiers = [uuid4().hex, uuid4().hex]
        self.case_ids, self._views = [], None

    @property
    def views(self):
        if self._views is None:
            self._views = unaudited_views(self.clinic, self.actor, [Case(id=each) for each in self.case_ids])
        return self._views

    def case(self, which):
        return self.views[which % len(self.views)]

    def do(self, service, case, **arguments):
        """None if it was refused."""
        self._views = None
        with suppress(Conflict):
            return service(self.clinic, self.actor, case_id=case.id, **arguments)

    def create(self, photo, **entered):
        self._views = None
        return intake.create_case(
            self.clinic, self.actor, image=picture_ending(photo), new=NewCase(**entered)
        )

    @initialize(first=PHOTOS, second=PHOTOS)
    def begin_with_a_lesion_seen_twice(self, first, second):
        self.new_lesion(first, None, 0)
        self.follow_up(0, second)

    @rule(photo=PHOTOS, age=AGES, whose=st.integers(0, 1))
    def new_lesion(self, photo, age, whose):
        self.case_ids.append(
            self.create(photo, patient={"identifier": self.identifiers[whose], "age": age}).id
        )

    @rule(which=WHICH, photo=PHOTOS)
    def follow_up(self, which, photo):
        self.case_ids.append(self.create(photo, lesion={"id": self.case(which).lesion.id}).id)

    @rule(which=WHICH, photo=PHOTOS)
    def retake(self, which, photo):
        self.do(corrections.retake_image, self.case(which), image=picture_ending(photo))

    @rule(which=WHICH, photo=WHICH)
    def withdraw_photo(self, which, photo):
        if images := (case := self.case(which)).images:
            self.do(corrections.withdraw_image, case, image_id=images[photo % len(images)].id)

    @rule(which=WHICH, parts=CORRECTIONS)
    def change_findings(self, which, parts):
        self.do(corrections.reassess_case, self.case(which), presentation=Presentation(**parts))

    @rule(which=WHICH, diagnosis=OPINIONS)
    def give_impression(self, which, diagnosis):
        self.do(
            plans.record_impression, self.case(which), new=NewImpression(diagnosis=diagnosis, note="Seen.")
        )

    @rule(which=WHICH, action=st.sampled_from(Action), cancels_biopsy=st.sampled_from([False, False, True]))
    def plan(self, which, action, cancels_biopsy):
        recall_on = now().date() + timedelta(days=which % 2 * 90) if action is Action.MONITOR else None
        new = NewPlan(action=action, recall_on=recall_on, cancels_biopsy=cancels_biopsy, note="A reason.")
        self.do(plans.record_plan, self.case(which), new=new)

    @rule(which=WHICH)
    def ask(self, which):
        self.do(refer_case, self.case(which), new=NewReferral(question="What is it?"))

    @rule(which=WHICH, verdict=VERDICTS, amend=st.booleans())
    def answer(self, which, verdict, amend):
        case = self.case(which)
        amends = case.verdict.id if amend and case.verdict else None
        if not amends and case.status != "awaiting_review":
            self.ask(which)
        self.do(give_verdict, case, new=verdict.model_copy(update={"amends": amends}))

    @rule(which=WHICH)
    def read_the_news(self, which):
        if (case := self.case(which)).verdict or case.specimens:
            read = [result.id for result in case.specimens]
            self.do(
                plans.mark_seen,
                case,
                seen=Seen(verdict_id=case.verdict and case.verdict.id, histology_ids=read),
            )

    @rule(which=WHICH, diagnosis=st.sampled_from(["nv", "nv", "mel", "no_residual"]))
    def receive_specimen(self, which, diagnosis):
        self.do(record_histology, self.case(which), new=NewHistology(diagnosis=diagnosis, new_specimen=True))

    @rule(which=WHICH, diagnosis=OPINIONS)
    def amend_or_withdraw_result(self, which, diagnosis):
        if specimens := (case := self.case(which)).specimens:
            new = NewHistology(diagnosis=diagnosis, amends=specimens[-1].id, withdrawn=not diagnosis)
            self.do(record_histology, case, new=new)

    @rule(which=WHICH, beside=st.none() | WHICH)
    def move(self, which, beside):
        alone = Filing(patient={"identifier": self.identifiers[which % 2]}, new_lesion=True)
        filing = alone if beside is None else Filing(lesion_id=self.case(beside).lesion.id)
        self.do(refile_case, self.case(which), filing=filing)


class StoredStateIsDerived(ClinicHistory):
    @invariant()
    def columns_and_queue_equal_a_fresh_derivation(self):
        theirs = Lesion.patient_id.in_(select(Patient.id).where(Patient.identifier.in_(self.identifiers)))
        with self.clinic.db.write() as session:
            states = Change(session, None, theirs).before
        assert states.keys() == set(self.case_ids)
        for view in self.views:
            state = states[view.id]
            fresh, referral, waiting = columns_of(state), state.case.open_referral, state.evidence.waiting
            assert {name: getattr(state.case, name) for name in fresh} == fresh
            assert state.case.lesion.site == state.evidence.timeline.site
            assert (referral and (referral.question, referral.urgency, referral.second_read)) == (
                waiting and (waiting.question, state.urgency, waiting.second_read)
            )
            assert (view.standing.code, view.status, view.need) == (
                fresh["standing"],
                state.status,
                state.need,
            )


class MistakesLeaveNoTrace(ClinicHistory):
    strangers = count()

    def conclusions(self):
        parts = {
            "standing",
            "status",
            "need",
            "urgency",
            "signers",
            "recall_on",
            "biopsy_planned_at",
            "feared",
        }
        return [
            case.model_dump(include={*parts, "patient"}) | {"site": case.lesion.site} for case in self.views
        ]

    @rule(which=WHICH, photo=PHOTOS)
    def wrong_photo_is_withdrawn(self, which, photo):
        before = self.conclusions()
        self.retake(which, photo)
        wrong = self.case(which)
        self.do(corrections.withdraw_image, wrong, image_id=wrong.image_id)
        assert self.conclusions() == before

    @rule(which=WHICH, parts=CORRECTIONS)
    def wrong_entry_is_corrected(self, which, parts):
        before, right = self.conclusions(), self.case(which).entered
        self.change_findings(which, parts)
        self.change_findings(which, dict(right))
        after = self.conclusions()
        for each in (before, after):  # the model has now been told what the patient's later cases say
            del each[which % len(each)]["standing"]["sets_model_aside"]
        assert after == before

    @rule(which=WHICH, photo=PHOTOS, same_lesion=st.booleans(), moved=st.booleans())
    def strangers_case_is_moved_or_withdrawn(self, which, photo, same_lesion, moved):
        before, beside = self.conclusions(), self.case(which)
        patient = {"identifier": beside.patient.identifier, "age": 9, "fitzpatrick": 6}
        wrong = self.create(photo, patient=patient, lesion={"id": beside.lesion.id if same_lesion else None})
        if moved:
            self.do(plans.record_plan, wrong, new=NewPlan(action="biopsy"))
            self.do(
                refile_case, wrong, filing=Filing(patient={"identifier": f"stranger {next(self.strangers)}"})
            )
        else:
            self.do(corrections.withdraw_image, wrong, image_id=wrong.image_id)
        assert self.conclusions() == before

    @rule(which=WHICH, verdict=VERDICTS)
    def wrong_verdict_is_undone(self, which, verdict):
        self.ask(which)
        before, waiting = self.conclusions(), self.case(which).referral
        if wrong := self.do(give_verdict, self.case(which), new=verdict):
            undone = self.do(undo_verdict, wrong, verdict_id=wrong.verdict.id)
            assert (undone.referral.id, undone.referral.due_at) == (waiting.id, waiting.due_at)
        assert self.conclusions() == before

    @rule(which=WHICH)
    def case_is_moved_away_and_back(self, which):
        before, case = self.conclusions(), self.case(which)
        shared = sum(each.lesion.id == case.lesion.id for each in self.views) > 1
        self.do(refile_case, case, filing=Filing(patient={"identifier": f"stranger {next(self.strangers)}"}))
        back = (
            {"lesion_id": case.lesion.id} if shared else {"patient": {"identifier": case.patient.identifier}}
        )
        self.do(refile_case, case, filing=Filing(**back))
        assert self.conclusions() == before

    @rule(which=WHICH, diagnosis=st.sampled_from(["nv", "mel"]))
    def wrong_result_is_withdrawn(self, which, diagnosis):
        before = self.conclusions()
        self.receive_specimen(which, diagnosis)
        wrong = self.case(which)
        self.do(record_histology, wrong, new=NewHistology(amends=wrong.specimens[-1].id, withdrawn=True))
        assert self.conclusions() == before


def fears_in(case):
    """When cancer was last feared in the case, at the earliest. Worked out from its history alone."""
    shown = {image.id for image in case.images}
    results = [(each.created_at, each.image_id, each.result) for each in case.earlier_assessments]
    results = sorted([*results, (case.assessed_at, case.image_id, case.assessment)], key=lambda each: each[0])
    last = {image_id: result for _, image_id, result in results}
    first_seen = {image_id: at for at, image_id, _ in reversed(results)}
    yield from (first_seen[each] for each in shown & last.keys() if last[each].outcome == "suspicious")
    if case.has_photo:
        yield from (each.created_at for each in case.impressions if each.diagnosis in CANCERS)
        photos = {each.id: each.image_id for each in case.earlier_assessments} | {
            case.assessment_id: case.image_id
        }
        for referral in filter(None, (*case.earlier_referrals, case.referral)):
            verdict = referral.verdict
            feared = verdict and (
                verdict.decision in ("biopsy", "excise", "see_in_person")
                or verdict.diagnosis in (*CANCERS, "other_malignant")
                or (verdict.decision, verdict.diagnosis) == ("treat", None)
            )
            if feared and photos[verdict.assessment_id] in shown:
                yield verdict.created_at


def first_reported(case, result):
    return next(each.created_at for each in case.histology_results if each.specimen == result.specimen)


class NothingIsClearedOrDropped(ClinicHistory):
    def lesions(self):
        for lesion_id in {case.lesion.id for case in self.views}:
            yield [case for case in self.views if case.lesion.id == lesion_id]

    @invariant()
    def an_unplanned_cancer_or_fear_reassures_nowhere_and_is_on_exactly_one_list(self):
        for cases in self.lesions():
            planned = [plan.created_at for case in cases for plan in case.plans]
            results = [(first_reported(case, each), each) for case in cases for each in case.specimens]
            answered = planned + [at for at, result in results if result.diagnosis != "no_residual"]
            cancers = [at for at, result in results if result.is_cancer]
            feared = [
                case for case in cases if any(all(at > act for act in answered) for at in fears_in(case))
            ]
            lists = {case.need for case in cases} - {None}
            assert {case.standing.cancer for case in cases} == {bool(cancers)}
            if cancers or feared or any(case.biopsy_planned_at for case in cases):
                assert not any(case.standing.reassuring for case in cases)
                assert "'code': 'likely_benign'" not in str([reports(case) for case in cases])
            if any(all(at > act for act in planned) for at in cancers) or "cancer_plan" in lists:
                assert lists == {"cancer_plan"}
            else:
                covered = "answer" in lists and "plan" not in lists  # by an expert's call for the same plan
                assert all(case.need in ("plan", "answer", "retake") or covered for case in feared)

    @invariant()
    def an_experts_advice_stays_on_a_list_until_someone_acts(self):
        for cases in self.lesions():
            acts = [each.created_at for case in cases for each in (*case.plans, *case.histology_results)]
            for case in cases:
                verdict = case.verdict
                if (
                    not verdict
                    or verdict.id in case.overruled_ids
                    or any(at > verdict.created_at for at in acts)
                ):
                    continue
                if verdict.decision != "discharge":
                    assert case.standing.code != "likely_benign"
                    assert any(each.need or each.status == "awaiting_review" for each in cases)
                if verdict.decision == "monitor" and verdict.due_on:
                    assert case.recall_on <= verdict.due_on

    @invariant()
    def a_child_is_never_cleared_without_a_person(self):
        children = {
            case.patient.id for case in self.views if case.has_photo and case.entered.patient.age == 9
        }
        for case in self.views:
            if case.patient.id in children and case.has_photo:
                assert case.status == "awaiting_review" or case.verdict

    @invariant()
    def whatever_is_not_cleared_has_someone_on_it(self):
        for cases in self.lesions():
            decided = any(case.plans or case.specimens or case.verdict for case in cases)
            pending = any(case.need or case.status == "awaiting_review" for case in cases)
            assert decided or pending or all(case.standing.reassuring or not case.has_photo for case in cases)
            for case in cases:
                assert case.standing.advice and case.standing.summary
                assert case.standing.code != "uncertain" or case.status == "awaiting_review"


class ReferrersClearNothingAlone(NothingIsClearedOrDropped, StoredStateIsDerived):
    """The referrer does all but give verdicts and record histology."""

    def __init__(self, clinic, actor, referrer):
        super().__init__(clinic, referrer)
        self.expert = actor

    def do(self, service, case, **arguments):
        self._views = None
        actor = self.expert if service in (give_verdict, record_histology) else self.actor
        with suppress(Conflict, Forbidden):
            return service(self.clinic, actor, case_id=case.id, **arguments)

    @invariant()
    def what_is_not_cleared_is_with_an_expert_or_has_been(self):
        for cases in self.lesions():
            heard = any(case.referral or case.specimens for case in cases)
            onward = any(case.plans for case in cases)
            for case in cases:
                if case.has_photo and not case.standing.reassuring:
                    assert heard or (onward and case.assessment.outcome == "likely_benign")
                    assert case.referral or case.assessment.outcome == "likely_benign"
                if {"discharge", "monitor"} & set(case.allowed_actions):
                    assert case.status != "awaiting_review" and not case.standing.cancer
                    assert case.standing.reassuring or case.verdict.decision in case.allowed_actions


@pytest.mark.parametrize(
    "machine",
    [StoredStateIsDerived, MistakesLeaveNoTrace, NothingIsClearedOrDropped, ReferrersClearNothingAlone],
)
def test_it_holds_through_any_history(clinic, api, machine):
    actors = [api("reviewer").actor, *[api("referrer").actor] * (machine is ReferrersClearNothingAlone)]
    quick = settings(
        max_examples=HISTORIES,
        stateful_step_count=20,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],  # shrinking would take minutes,
    )
    run_state_machine_as_test(lambda: machine(clinic, *actors), settings=quick)
