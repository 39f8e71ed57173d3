"""What a case says as its lesion's story unfolds, in every place that shows it."""

import json

import pytest

from tests.app.desk import in_days
from tests.ml.photos.samples import dicom, lesion
from tests.samples import all_pages, blank_picture, new_case
from tests.scripted import picture_ending, scripted_picture

BENIGN, SUSPICIOUS, UNCERTAIN = map(picture_ending, ("likely_benign", "suspicious", "uncertain"))
BCC = scripted_picture(bcc=0.95)
SIGNS_OF_BCC = dict.fromkeys(
    ("arborizing_telangiectasia", "blue_gray_ovoids", "ulceration", "leaf_dirt_trails"), True
)


def of(identifier, **facts):
    return {"patient": {"identifier": identifier, **facts}}


def stands(case):
    return case["standing"]["code"], case["status"], case["need"]


def test_a_case_entered_before_the_patient_was_known_to_be_a_child_is_referred(desk):
    first = new_case(desk.client, of("A"), BENIGN)
    assert stands(first) == ("likely_benign", "assessed", None)
    new_case(desk.client, of("A", age=9), BENIGN)
    after = desk.read(first)
    assert stands(after) == ("uncertain", "awaiting_review", None)
    assert "under 18" in after["standing"]["reasons"][0]["message"]
    assert (after["assessment"], after["patient"]["age"]) == (first["assessment"], 9)
    assert after["updated_at"] > first["updated_at"]
    assert first["id"] in [case["id"] for case in all_pages(desk.client, "/api/v1/queue")]


def test_an_adults_age_entered_for_a_known_child_clears_nothing(desk):
    new_case(desk.client, of("A", age=9), BENIGN)
    assert stands(new_case(desk.client, of("A", age=66), BENIGN))[:2] == ("uncertain", "awaiting_review")


@pytest.mark.parametrize("facts", [{"age": 9}, {"fitzpatrick": 6}])
@pytest.mark.parametrize("told_first", [True, False])
def test_a_narrowed_key_is_protected_by_what_it_may_not_know(desk, api, facts, told_first):
    narrowed = api(own_cases_only=True)
    if told_first:
        new_case(desk.client, of("A", **facts), BENIGN)
    case_id = new_case(narrowed, of("A"), BENIGN)["id"]
    new_case(desk.client, of("A", **facts), BENIGN)
    case = narrowed.post(f"/api/v1/cases/{case_id}/assessments", json={"lesion": {"size_mm": 3}}).json()
    assert stands(case) == ("uncertain", "awaiting_review", None)
    unstored = narrowed.post("/api/v1/assess", files={"image": BENIGN}, data={"case": json.dumps(of("A"))})
    assert unstored.json()["outcome"] == "uncertain"
    paths = (
        f"/api/v1/cases/{case_id}",
        f"/api/v1/cases/{case_id}/note",
        f"/fhir/Observation?patient={case['patient']['id']}",
    )
    for told in (unstored.text, *(narrowed.get(path).text for path in paths)):
        assert not any(
            secret in told for secret in ("under 18", "V and VI", '"age":9', '"fitzpatrick":6', "9 years")
        )


def test_an_age_or_site_that_cannot_be_read_refers_the_case_until_it_is_entered(desk):
    case = new_case(desk.client, {"unreadable": ["site"]}, BENIGN)
    assert [reason["code"] for reason in case["standing"]["reasons"]] == ["unreadable_fact"]
    assert stands(desk.do(case["id"], "assessments", lesion={"site": "trunk"}))[0] == "likely_benign"
    assert (
        new_case(desk.client, image=dicom(lesion(), BodyPartExamined="SOLE XYZ"))["status"]
        == "awaiting_review"
    )


@pytest.mark.parametrize("milder", [blank_picture(), BENIGN, UNCERTAIN])
def test_the_warning_outlasts_a_blurred_or_milder_retake(desk, milder):
    case_id = new_case(desk.client, image=SUSPICIOUS)["id"]
    case = desk.retake(case_id, milder)
    assert (case["standing"]["code"], case["standing"]["title"], case["urgency"]) == (
        "suspicious",
        "Suspicious",
        "urgent",
    )
    assert desk.lists_holding(case_id) == ["plans"]
    for text in (
        desk.get(case_id, "/note").text,
        *(desk.client.get(path).text for path in (f"/cases/{case_id}", "/home")),
    ):
        assert "suspicious for melanoma" in text


@pytest.mark.parametrize("undone_by", ["withdrawal", "move"])
def test_a_strangers_case_takes_its_alarm_referral_age_and_skin_type_away_with_it(desk, undone_by):
    own = new_case(desk.client, of("A"), BENIGN)
    wrong = new_case(
        desk.client, {"lesion": {"id": own["lesion"]["id"]}, **of("A", age=9, fitzpatrick=6)}, SUSPICIOUS
    )
    assert stands(desk.read(own))[:2] == ("uncertain", "awaiting_review")
    if undone_by == "move":
        moved = desk.move(wrong["id"], **of("B"))
        assert (moved["patient"]["age"], moved["referral"]["urgency"]) == (9, "urgent")
    else:
        assert stands(desk.withdraw(wrong["id"], wrong["image_id"])) == ("retake", "withdrawn", None)
    after = desk.read(own)
    assert (after["standing"], after["patient"], after["referral"]) == (own["standing"], own["patient"], None)
    assert stands(new_case(desk.client, of("A"), BENIGN))[0] == "likely_benign"


def test_a_withdrawn_photo_takes_its_alarm_and_its_dicom_age_with_it(desk):
    case = new_case(desk.client, of("A"), BENIGN)
    for wrong in (SUSPICIOUS, UNCERTAIN, dicom(lesion(), PatientID="A", PatientAge="009Y")):
        during = desk.retake(case["id"], wrong)
        assert not during["standing"]["reassuring"]
        after = desk.withdraw(case["id"], during["image_id"])
        assert all(
            after[part] == case[part] for part in ("standing", "status", "urgency", "patient", "referral")
        )


def test_a_moved_case_leaves_behind_the_age_that_it_had_only_inherited(desk):
    new_case(desk.client, of("A", age=9), blank_picture())
    moved = desk.move(new_case(desk.client, of("A"), BENIGN)["id"], **of("B"))
    assert (moved["patient"]["age"], moved["assessment"]["outcome"]) == (None, "uncertain")
    assert stands(moved) == ("likely_benign", "assessed", None)


def test_a_withdrawn_case_is_shown_as_such_keeps_its_histology_and_returns_with_a_photo(desk):
    case = new_case(desk.client, of("A"), SUSPICIOUS)
    case_id = case["id"]
    withdrawn = desk.withdraw(case_id, case["image_id"])
    assert (withdrawn["images"], withdrawn["signoff"], desk.lists_holding(case_id)) == (
        [],
        "entered-in-error",
        [],
    )
    pages = (f"/cases/{case_id}", f"/cases/{case_id}/report", f"/lesions/{case['lesion']['id']}", "/cases")
    for path in (*pages, f"/patients/{case['patient']['id']}"):
        page = desk.client.get(path).text
        assert "Withdrawn" in page
        assert case["image_id"] not in page and "98%" not in page
    assert desk.get(case_id, "/report.pdf").status_code == 200
    assert desk.post(case_id, "referrals").json()["code"] == "case_withdrawn"
    assert stands(desk.retake(case_id, BENIGN))[0] == "likely_benign"
    desk.do(case_id, "histology", diagnosis="mel")
    desk.withdraw(case_id, desk.read(case)["image_id"])
    assert desk.lists_holding(case_id) == ["cancers"]


def test_benign_histology_concludes_and_the_clinician_is_told(desk):
    case_id = new_case(desk.client, image=BCC)["id"]
    desk.plan(case_id, "biopsy")
    case = desk.do(case_id, "histology", diagnosis="nv")
    assert (case["standing"]["code"], case["standing"]["title"]) == (
        "benign_on_histology",
        "Histology: nevus",
    )
    note = desk.get(case_id, "/note").text
    assert "Suspicious for" not in note and "Follow the plan" not in note
    assert desk.lists_holding(case_id) == ["results"]
    desk.do(case_id, "seen", histology_ids=case["unread_histology_ids"])
    assert desk.lists_holding(case_id) == []
    assert stands(desk.retake(case_id, SUSPICIOUS))[::2] == ("suspicious", "plan")


def test_an_old_benign_result_does_not_answer_for_a_later_visit(desk):
    first = desk.case("likely_benign", days_ago=400)
    later = desk.case("suspicious", follows=first)
    desk.plan(later, "biopsy")
    assert not desk.do(first, "histology", diagnosis="nv")["standing"]["reassuring"]
    assert (desk.get(later).json()["standing"]["code"], desk.lists_holding(later)) == (
        "suspicious",
        ["biopsies"],
    )


@pytest.mark.parametrize("result_on", [0, 1])
def test_a_melanoma_is_followed_through_its_re_excision_at_a_later_visit(desk, result_on):
    first = desk.case("suspicious", days_ago=20)
    desk.plan(first, "biopsy")
    found = desk.do(first, "histology", diagnosis="mel", breslow_mm=1.4)["histology"]["id"]
    second = desk.case("likely_benign", follows=first)
    assert (desk.lists_holding(first), desk.lists_holding(second)) == (["cancers"], [])
    desk.plan(second, "excise")
    desk.do(first, "histology", diagnosis="mel", breslow_mm=1.2, amends=found)
    assert (desk.lists_holding(first), desk.lists_holding(second)) == (["results"], ["biopsies"])
    case = desk.do((first, second)[result_on], "histology", diagnosis="no_residual")
    assert (case["standing"]["code"], case["standing"]["diagnosis"]) == ("cancer_on_histology", "mel")
    assert "no residual tumour" in case["standing"]["summary"]
    assert desk.get(second).json()["biopsy_planned_at"] is None
    assert desk.post(second, "plans", action="discharge").status_code == 201


@pytest.mark.parametrize(
    ("amended", "lists"),
    [
        ({"note": "The laboratory's number."}, ["results", "biopsies"]),
        ({"breslow_mm": 2.5}, ["cancers", "biopsies"]),
        ({"margins": "involved"}, ["cancers", "biopsies"]),
    ],
)
def test_an_amendment_ends_no_wait_and_needs_a_plan_only_if_it_is_graver(desk, amended, lists):
    case_id = desk.case("suspicious")
    found = desk.do(case_id, "histology", diagnosis="mel")["histology"]["id"]
    desk.plan(case_id, "excise")
    desk.do(case_id, "histology", diagnosis="mel", amends=found, **amended)
    home = [work["name"] for work in desk.client.get("/api/v1/worklists").json() if work["count"]]
    assert home == lists


def test_what_histology_overrules_looks_overruled(desk):
    case_id = desk.case("likely_benign")
    verdict = desk.verdict(case_id, "discharge", note="Reassure.")["referral"]["verdict"]
    waiting = desk.case("likely_benign", follows=case_id, second_read=True)
    assert desk.do(case_id, "histology", diagnosis="mel")["overruled_ids"] == [verdict["id"]]
    page = desk.client.get(f"/cases/{case_id}").text
    assert page.index("Histology: melanoma") < page.index("<s>Expert") < page.index("Overruled by histology")
    assert page.index("Overruled by histology") < page.index("Differential")
    assert "since overruled" in desk.get(case_id, "/note").text
    assert desk.get(waiting).json()["referral"]["urgency"] == "urgent"


def test_the_signers_conclusion_leads_and_the_models_follows(desk):
    case_id = new_case(desk.client, image=SUSPICIOUS)["id"]
    desk.do(case_id, "impressions", diagnosis="bcc")
    assert desk.plan(case_id, "excise")["standing"]["code"] == "suspicious"
    conclusion = desk.get(case_id, "/note").text.partition("Conclusion: ")[2]
    assert conclusion.startswith(
        "Plan: excise. The clinician's impression is basal cell carcinoma. The model's"
    )


def test_a_discharged_uncertain_case_does_not_print_do_not_discharge(desk):
    case_id = new_case(desk.client, image=UNCERTAIN)["id"]
    case = desk.plan(case_id, "discharge")
    assert (case["signoff"], case["standing"]["title"], case["standing"]["code"]) == (
        "final",
        "Plan: discharge",
        "uncertain",
    )
    note = desk.get(case_id, "/note").text
    assert "Do not discharge" not in note and "answer is still to come" in note
    assert desk.do(case_id, "verdicts", decision="discharge")["standing"]["code"] == "likely_benign"


FEARS = {
    "model": lambda desk: desk.case("suspicious"),
    "model, then watched": lambda desk: desk.plan(desk.case("suspicious"), "monitor", recall_on=in_days(9))[
        "id"
    ],
    "earlier visit": lambda desk: desk.case("likely_benign", follows=desk.case("suspicious")),
    "clinician": lambda desk: desk.do(desk.case("likely_benign"), "impressions", diagnosis="mel")["id"],
    "expert": lambda desk: desk.verdict(desk.case("uncertain"), "biopsy")["id"],
    "histology": lambda desk: desk.do(desk.case("likely_benign"), "histology", diagnosis="mel")["id"],
}


@pytest.mark.parametrize("feared_by", FEARS)
def test_discharging_a_feared_lesion_needs_a_reason_and_is_listed_for_admins(desk, api, feared_by):
    case_id, admin = FEARS[feared_by](desk), api("admin")
    refusal = desk.post(case_id, "plans", action="discharge", note="  ").json()
    assert (refusal["status"], refusal["code"], refusal["errors"][0]["field"]) == (
        422,
        "reason_required",
        "note",
    )
    desk.plan(case_id, "discharge", note="Unchanged since a photo of 2009.")
    assert [case["id"] for case in all_pages(admin, "/api/v1/feared-discharges")] == [case_id]
    assert "photo of 2009" in admin.get("/admin/dashboard/feared-discharges").text
    desk.plan(case_id, "excise")
    assert admin.get("/api/v1/dashboard").json()["feared_discharges"] == 0


@pytest.mark.parametrize("agreeing", ["expert", "histology"])
def test_a_discharge_needs_no_reason_once_an_expert_or_histology_agrees(desk, api, agreeing):
    case_id = desk.case("suspicious")
    desk.verdict(case_id, "discharge") if agreeing == "expert" else desk.do(
        case_id, "histology", diagnosis="nv"
    )
    assert desk.plan(case_id, "discharge")["standing"]["reassuring"]
    assert all_pages(api("admin"), "/api/v1/feared-discharges") == []


def test_the_risk_that_decided_is_the_one_shown_and_filtered_by(desk):
    case = new_case(desk.client, {"findings": SIGNS_OF_BCC}, scripted_picture(bcc=0.04))
    risk, from_image = case["assessment"]["cancer_risk"], case["assessment"]["image"]["cancer_risk"]
    assert risk > 2 * from_image
    shown = f"{risk:.0%}" if risk >= 0.0995 else f"{risk:.1%}"
    for path in (f"/cases/{case['id']}", "/cases", "/queue", f"/api/v1/cases/{case['id']}/note"):
        assert shown in desk.client.get(path).text, path
    predicted = desk.client.get(f"/fhir/RiskAssessment/{case['id']}").json()["prediction"][0]
    assert predicted["probabilityDecimal"] == pytest.approx(100 * risk, abs=0.01)
    other = new_case(desk.client, image=BENIGN)
    for query, expected in [
        ({"min_cancer_risk": risk - 0.001}, case),
        ({"max_cancer_risk": from_image + 0.001}, other),
        ({"standing": "likely_benign"}, other),
    ]:
        assert [each["id"] for each in all_pages(desk.client, "/api/v1/cases", **query)] == [expected["id"]]


def test_a_retake_for_the_expert_keeps_the_question_and_the_urgency(desk):
    case_id = new_case(desk.client, {"question": "Is it a melanoma?"}, SUSPICIOUS)["id"]
    asked = desk.do(case_id, "verdicts", decision="new_photo")
    assert (asked["standing"]["code"], desk.lists_holding(case_id)) == ("suspicious", ["retakes"])
    referral = desk.retake(case_id, BENIGN)["referral"]
    assert (referral["question"], referral["urgency"], referral["verdict"]) == (
        "Is it a melanoma?",
        "urgent",
        None,
    )


@pytest.mark.parametrize(
    ("correction", "status"),
    [
        ({"lesion": {"size_mm": 7}}, "reviewed"),
        ({"concern": {"asks_expert": True, "bleeding": True}}, "awaiting_review"),
        ({"patient": {"age": 9}}, "awaiting_review"),
    ],
)
def test_only_a_new_worry_queues_an_answered_case_again(desk, correction, status):
    case_id = new_case(desk.client, {"question": "What is it?"}, UNCERTAIN)["id"]
    desk.do(case_id, "verdicts", decision="monitor")
    assert desk.do(case_id, "assessments", **correction)["status"] == status


def test_a_move_with_nothing_changed_leaves_a_follow_up_with_its_lesion(desk, browser_client):
    first = new_case(desk.client, of("A"), SUSPICIOUS)
    visit = new_case(desk.client, {"lesion": {"id": first["lesion"]["id"]}}, BENIGN)
    browser_client().post(f"/cases/{visit['id']}/filing", data={"patient.identifier": "A", "side": ""})
    assert desk.move(visit["id"], **of("A")) == visit
    parted = desk.move(visit["id"], **of("A"), new_lesion=True)
    assert (parted["lesion"]["id"] != first["lesion"]["id"], stands(parted)[0]) == (True, "likely_benign")


def test_the_dashboard_counts_each_lesion_once_by_what_was_shown(desk, api):
    missed = desk.case("likely_benign", days_ago=9)
    visits = [desk.case(outcome, follows=missed) for outcome in ("likely_benign", "suspicious")]
    never_reassured = desk.case("likely_benign", follows=desk.case("suspicious"))
    wrong_photo = new_case(desk.client, image=BENIGN)
    desk.retake(wrong_photo["id"], SUSPICIOUS)
    desk.withdraw(wrong_photo["id"], wrong_photo["image_id"])
    for case_id in (*visits, never_reassured, wrong_photo["id"]):
        desk.do(case_id, "histology", diagnosis="mel")
    admin = api("admin")
    figures = admin.get("/api/v1/dashboard").json()
    sensitivity = figures["accuracy"]["sensitivity"]
    assert (figures["missed_cancers"], sensitivity["count"], sensitivity["total"]) == (1, 2, 3)
    assert [case["id"] for case in all_pages(admin, "/api/v1/histology/missed-cancers")] == visits[:1]


def test_a_webhook_tells_of_every_change_of_standing_and_of_no_other(desk, api):
    admin = api("admin")
    hook = admin.post(
        "/api/v1/webhooks", json={"url": "http://127.0.0.1:9/", "events": ["case.changed"]}
    ).json()
    first = desk.case("likely_benign")
    later = desk.case("likely_benign", follows=first)
    desk.do(first, "impressions", diagnosis="nv")
    assert all_pages(admin, f"/api/v1/webhooks/{hook['id']}/deliveries") == []
    desk.do(later, "histology", diagnosis="mel")
    events = all_pages(admin, f"/api/v1/webhooks/{hook['id']}/deliveries")
    assert sorted((each["type"], each["data"]["case_id"]) for each in events) == sorted(
        ("case.changed", case_id) for case_id in (first, later)
    )
