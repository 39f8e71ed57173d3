import re
from copy import copy

import pytest
from sqlalchemy import select

from app.platform.outbox.models import Delivery
from tests.app.desk import in_days
from tests.app.visiting import Visiting
from tests.samples import new_case
from tests.scripted import picture_ending


def test_the_one_action_discharges_only_what_is_likely_benign_at_that_moment(visit):
    outcomes = ("likely_benign", "likely_benign", "likely_benign", "uncertain", "suspicious", "retake")
    kept, worsened, monitored, *others = (visit.lesion(outcome) for outcome in outcomes)
    shown = visit.read()
    assert [case["lesion"]["number"] for case in shown["cases"]] == [5, 4, 6, 1, 2, 3]
    assert shown["dischargeable_ids"] == [case["id"] for case in (kept, worsened, monitored)]
    visit.lesion("suspicious", lesion_id=worsened["lesion"]["id"])
    visit.plan(monitored, "monitor", recall_on=in_days(90))
    unseen = visit.lesion()
    after = visit.discharge([*shown["dischargeable_ids"], *(case["id"] for case in others)])
    plans = {case["id"]: case["plan"]["action"] for case in after["cases"] if case["plan"]}
    assert plans == {kept["id"]: "discharge", monitored["id"]: "monitor"}
    assert after["dischargeable_ids"] == [unseen["id"]]


def test_a_lesion_with_no_site_is_neither_discharged_nor_signed_in_silence(visit):
    old = visit.client.post(
        "/api/v1/cases",
        files={"image": picture_ending("likely_benign", 40)},
        data={"case": '{"patient": {"identifier": "A-17"}}'},
    ).json()
    case = visit.lesion(lesion_id=old["lesion"]["id"])
    assert case["standing"]["code"] == "likely_benign"
    assert visit.discharge([case["id"]])["cases"][0]["plan"] is None
    assert "Lesion 1: It has no site" in visit.sign().json()["detail"]
    visit.move(case, region="Nape")
    assert visit.discharge()["gaps"] == []


def test_what_is_unfinished_stops_a_signature(visit):
    assert visit.sign().json()["code"] == "visit_empty"
    photo_id = visit.drop("suspicious")
    assert visit.sign(accept_gaps=True).json()["code"] == "photos_not_placed"
    case = visit.place(photo_id, region="Nape").json()
    visit.lesion("uncertain")
    assert [(gap["case_id"], gap["code"]) for gap in visit.read()["gaps"]] == [(case["id"], "no_plan")]
    assert visit.sign().json()["code"] == "visit_has_gaps"
    assert visit.sign(accept_gaps=True).json()["status"] == "signed"


def test_a_plan_made_before_a_move_or_a_worse_view_is_a_gap(visit):
    moved, worsened = visit.lesion(), visit.lesion()
    assert visit.discharge()["gaps"] == []
    visit.move(moved, region="Left palm")
    visit.lesion("suspicious", lesion_id=worsened["lesion"]["id"])
    shown = visit.read()
    assert {gap["case_id"] for gap in shown["gaps"]} == {moved["id"], worsened["id"]}
    assert shown["planned_ids"] == shown["dischargeable_ids"] == []


CHANGES = {
    "plan": lambda visit, case: visit.plan(case, "biopsy"),
    "pin": lambda visit, case: visit.move(case, region="Left upper back"),
    "label": lambda visit, case: visit.client.put(
        f"{visit.path}/cases/{case['id']}/label", json={"label": "x"}
    ),
    "note": lambda visit, case: visit.client.put(
        f"{visit.path}/note", json={"note": "Allergic to lidocaine"}
    ),
    "photo": lambda visit, case: visit.lesion("retake", lesion_id=case["lesion"]["id"], kind="close_up"),
    "histology": lambda visit, case: visit.client.post(
        f"/api/v1/cases/{case['id']}/histology", json={"diagnosis": "mel"}
    ),
    "withdrawal": lambda visit, case: visit.client.delete(
        f"/api/v1/cases/{case['id']}/images/{case['image_id']}"
    ),
    "filing": lambda visit, case: visit.client.put(f"/api/v1/cases/{case['id']}/filing", json={}),
    "name": lambda visit, case: visit.client.patch(
        f"/api/v1/patients/{visit.patient_id}", json={"name": "Ada King"}
    ),
    "skin type": lambda visit, case: new_case(
        visit.client, {"patient": {"identifier": "A-17", "fitzpatrick": 6}}
    ),
}


@pytest.mark.parametrize("database_url", [None])
def test_any_later_change_undoes_a_signature_until_the_next(api, subtests):
    client = api()
    for name, change in CHANGES.items():
        with subtests.test(name):
            visit = Visiting(client, "A-17" if name == "skin type" else name)
            case = visit.lesion()
            signed = visit.sign(accept_gaps=True).json()
            assert signed["status"] == "signed" and not visit.is_unfinished()
            change(visit, case)
            assert visit.read()["status"] == "changed" and visit.is_unfinished()
            assert visit.sign(version=signed["version"], accept_gaps=True).json()["code"] == "visit_changed"
            again = visit.sign(accept_gaps=True).json()
            assert (again["status"], len(again["signatures"])) == ("signed", 2)


@pytest.mark.settings(run_jobs=False)
def test_each_signature_is_published_and_audited_once(visit, clinic):
    webhook = {"url": "https://ehr.example/hook", "events": ["visit.signed"]}
    visit.client.post("/api/v1/webhooks", json=webhook).raise_for_status()
    visit.lesion()
    version = visit.discharge()["version"]
    for _ in range(2):
        signed = visit.sign(version=version, note="Full skin check.").json()
    (signature,) = signed["signatures"]
    assert signed["note"] == signature["note"] == "Full skin check."
    with clinic.db.read() as session:
        assert session.scalars(select(Delivery.data)).all() == [
            {"visit_id": visit.id, "signature_id": signature["id"]}
        ]
    trail = visit.client.get("/api/v1/audit", params={"patient_id": visit.patient_id, "limit": 200}).json()[
        "items"
    ]
    actions = [event["action"] for event in trail]
    for action in (
        "visit.opened",
        "visit.photo_added",
        "visit.photo_placed",
        "case.plan_recorded",
        "visit.signed",
    ):
        assert actions.count(action) == 1, action


def test_a_signed_visit_takes_a_photo_only_as_an_amendment(visit):
    visit.sign(note="No lesion of concern.")
    assert visit.upload(picture_ending("suspicious")).json()["code"] == "visit_signed"
    photo_id = visit.drop(amend=True)
    assert visit.read()["status"] == "changed" and visit.is_unfinished()
    visit.client.delete(f"{visit.path}/photos/{photo_id}")
    assert visit.read()["status"] == "signed" and not visit.is_unfinished()


def test_the_one_action_leaves_a_recalled_lesion_to_be_compared(visit):
    recalled, discharged = visit.lesion(), visit.lesion()
    visit.plan(recalled, "monitor", recall_on=in_days(0))
    visit.discharge()
    visit.sign()
    later = Visiting(visit.client)
    cases = [later.lesion(lesion_id=case["lesion"]["id"]) for case in (recalled, discharged)]
    assert [case["standing"]["code"] for case in cases] == ["likely_benign"] * 2
    assert later.read()["dischargeable_ids"] == [cases[1]["id"]]


def test_a_follow_up_does_not_bring_back_the_visit_before_it(visit):
    case = visit.lesion()
    visit.plan(case, "monitor", recall_on=in_days(90))
    visit.sign()
    later = Visiting(visit.client)
    later.plan(later.lesion(lesion_id=case["lesion"]["id"]), "discharge")
    assert (visit.is_unfinished(), later.is_unfinished()) == (False, True)


def test_nobody_signs_for_a_case_that_they_cannot_see(api):
    narrowed = Visiting(api(own_cases_only=True))
    clinic = copy(narrowed)
    clinic.client = api()
    clinic.lesion("suspicious")
    assert narrowed.read()["cases"] == []
    assert narrowed.sign(note="Nothing found.").status_code == 403


def test_a_referrer_is_offered_only_the_plans_that_are_theirs_to_make(api):
    visit = Visiting(api("referrer"))
    visit.lesion()
    suspicious = visit.lesion("suspicious")
    visit.discharge()
    page = visit.client.get(f"/visits/{visit.id}/screen").text
    offered = set(re.findall(r'name="action" value="(\w+)"', page))
    assert offered <= {"refer_onward"} and "Likely benign" in page
    visit.plan(suspicious, "refer_onward")
    assert visit.sign().json()["status"] == "signed"


def test_the_screen_offers_the_experts_advice_as_the_plan(visit):
    case = visit.lesion("uncertain")
    verdict = {"decision": "monitor", "within_days": 180}
    answered = (
        visit.client.post(f"/api/v1/cases/{case['id']}/verdicts", json=verdict).raise_for_status().json()
    )
    page = visit.client.get(f"/visits/{visit.id}/screen").text
    assert f'name="recall_on" value="{answered["referral"]["verdict"]["due_on"]}"' in page
