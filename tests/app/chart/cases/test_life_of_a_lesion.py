"""Whatever a clinic does, in any order, a worry is never shown as benign and never leaves every list."""

from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st
from sqlalchemy import select

from app.chart.care import plans
from app.chart.care.models import Action
from app.chart.cases import intake
from app.chart.cases.filing import refile_case
from app.chart.cases.models import Case
from app.chart.cases.withdrawal import withdraw_image
from app.chart.histology.models import MissedCancer
from app.chart.histology.results import record_histology
from app.chart.review.models import Decision
from app.chart.review.referrals import refer_case
from app.chart.review.verdicts import give_verdict
from app.chart.schemas.care import NewImpression, NewPlan, SeenAnswer
from app.chart.schemas.cases import CaseView, Filing, NewCase
from app.chart.schemas.histology import NewHistology
from app.chart.schemas.review import NewReferral, NewVerdict
from app.fhir.report import reports
from app.platform.errors import Conflict
from app.platform.storage.tables import now
from ml.schemas.presentation import Presentation
from tests.samples import blank_picture

PHOTOS = ["likely_benign", "likely_benign", "suspicious", "uncertain", "retake"]
DIAGNOSES = [None, "nv", "mel"]


@pytest.fixture
def database_url():
    return None


class LifeOfALesion:
    """It keeps its own account of each case's worries, from what was done and not from the case's status."""

    def __init__(self, clinic, actor, photos):
        self.clinic, self.actor, self.photos = clinic, actor, photos
        self.patient = {"identifier": uuid4().hex}
        self.views = {}
        self.unplanned = defaultdict(set)

    def do(self, service, case_id, **arguments):
        """None if it was refused."""
        with suppress(Conflict):
            return service(self.clinic, self.actor, case_id=case_id, **arguments)

    def assessed(self, case):
        if case.assessment.outcome == "suspicious":
            self.unplanned[case.id].add("model")
        return case.id

    def create(self, photo, **entered):
        new = NewCase(patient=self.patient, **entered)
        case = intake.create_case(self.clinic, self.actor, image=self.photos[photo], new=new)
        self.views[case.id] = case
        return self.assessed(case)

    def live_through_an_event(self, dice):
        """An even mix. Hypothesis's own state machine needs many more slow examples to reach one."""
        case, beside = dice.choices(sorted(self.views, key=lambda each: self.views[each].created_at), k=2)
        photo, diagnosis, yes = dice.choice(PHOTOS), dice.choice(DIAGNOSES), dice.random() < 0.5
        answer = self.ask_and_answer, dice.choice(list(Decision)), diagnosis, yes
        events = [
            (self.follow_up, photo),
            (self.retake, photo),
            (self.withdraw_photo,),
            (self.change_findings, yes),
            (self.give_impression, diagnosis),
            (self.plan, dice.choice(list(Action))),
            answer,
            answer,
            (self.enter_histology, diagnosis),
            (self.refile, beside if yes else None),
        ]
        event, *arguments = dice.choice(events)
        note((event.__name__, case, *arguments))
        event(case, *arguments)

    def follow_up(self, of, photo):
        return self.create(photo, lesion={"id": self.views[of].lesion.id})

    def retake(self, case, photo):
        self.assessed(self.do(intake.retake_image, case, image=self.photos[photo]))

    def withdraw_photo(self, case):
        if after := self.do(withdraw_image, case, image_id=self.views[case].image_id):
            self.assessed(after)

    def change_findings(self, case, bleeding):
        entered = Presentation(concern={"bleeding": bleeding})
        self.assessed(self.do(intake.reassess_case, case, presentation=entered))

    def give_impression(self, case, diagnosis):
        self.do(plans.record_impression, case, new=NewImpression(diagnosis=diagnosis, note="Seen."))
        if diagnosis == "mel":
            self.unplanned[case].add("clinician")

    def plan(self, case, action):
        recall_on = now().date() + timedelta(days=1) if action is Action.MONITOR else None
        self.do(plans.record_plan, case, new=NewPlan(action=action, recall_on=recall_on))
        self.unplanned[case].clear()

    def ask_and_answer(self, case, decision, diagnosis, amend):
        standing = self.views[case].verdict if amend else None
        if standing:
            self.unplanned[case].discard(standing.id)
        else:
            self.do(refer_case, case, new=NewReferral())
        new = NewVerdict(decision=decision, diagnosis=diagnosis, amends=standing and standing.id)
        verdict = self.do(give_verdict, case, new=new).verdict
        if decision in (Decision.BIOPSY, Decision.SEE_IN_PERSON) or diagnosis == "mel":
            self.unplanned[case].add(verdict.id)
        self.do(plans.mark_answer_seen, case, seen=SeenAnswer(verdict_id=verdict.id))

    def enter_histology(self, case, diagnosis):
        standing = self.views[case].histology
        if standing or diagnosis:
            new = NewHistology(diagnosis=diagnosis, amends=standing and standing.id, withdrawn=not diagnosis)
            if self.do(record_histology, case, new=new):
                self.unplanned[case].discard("laboratory")
                self.unplanned[case].update(["laboratory"] * (diagnosis == "mel"))

    def refile(self, case, beside):
        lesion_id = beside and self.views[beside].lesion.id
        self.do(refile_case, case, filing=Filing(patient=self.patient, lesion_id=lesion_id))

    def nothing_is_cleared_or_dropped(self):
        with self.clinic.db.read() as session:
            stored = session.scalars(select(Case).where(Case.id.in_(self.views)))
            self.views = {case.id: CaseView.of(case) for case in stored}
            missed = set(session.scalars(select(MissedCancer.case_id)))
        for case in self.views.values():
            visits = [visit for visit in self.views.values() if visit.lesion.id == case.lesion.id]
            cancer = any(visit.histology and visit.histology.is_cancer for visit in visits)
            worry = any(self.unplanned[visit.id] for visit in visits if visit.created_at <= case.created_at)
            waiting = case.status == "awaiting_review"
            assert case.standing.cancer == cancer
            if cancer or worry or waiting or case.assessment.outcome != "likely_benign":
                assert not case.standing.reassuring
                assert "likely_benign" not in str(reports(case))
            if self.unplanned[case.id]:
                assert case.need in ("cancer_plan", "plan", "answer")
            if not (case.standing.reassuring or cancer or case.plan or waiting or case.need):
                assert (case.verdict.decision, case.verdict.assessment_id) == (
                    "discharge",
                    case.assessment_id,
                )
            assert (case.id in missed) == was_missed(case, visits)


def was_missed(case, visits):
    if not (case.histology and case.histology.is_cancer):
        return False
    return any(
        result.outcome == "likely_benign" and (visit is case or at <= case.histology.created_at)
        for visit in visits
        for at, result in [
            (visit.assessed_at, visit.assessment),
            *((earlier.created_at, earlier.result) for earlier in visit.earlier_assessments),
        ]
    )


def test_no_order_of_events_clears_or_drops_a_worry(clinic, api, image_ending):
    photos = {outcome: image_ending(outcome) for outcome in ("likely_benign", "suspicious", "uncertain")}
    photos["retake"], actor = blank_picture(), api("reviewer").actor

    @settings(max_examples=16, suppress_health_check=[HealthCheck.too_slow])
    @given(st.randoms(use_true_random=True))
    def live(dice):
        life = LifeOfALesion(clinic, actor, photos)
        life.follow_up(life.create(dice.choice(PHOTOS)), "likely_benign")
        for _ in range(14):
            life.live_through_an_event(dice)
            life.nothing_is_cleared_or_dropped()

    live()
