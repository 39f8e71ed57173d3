import pytest

from tests.app.desk import in_days
from tests.samples import new_case


def test_a_plan_settles_and_signs_a_case_and_a_later_one_amends_it(desk):
    case_id = desk.case("suspicious")
    before = desk.get(case_id).json()
    assert (before["status"], before["signoff"]) == ("needs_plan", "preliminary")
    first = desk.plan(case_id, "monitor", recall_on=in_days(90), as_of=before["updated_at"])
    assert (first["status"], first["signoff"], first["need"]) == ("planned", "final", None)
    assert first["plan"]["author"]["id"] == str(desk.client.actor.id)
    second = desk.plan(case_id, "treat")
    assert [plan["action"] for plan in second["plans"]] == ["monitor", "treat"]
    assert (second["signoff"], second["recall_on"]) == ("amended", None)


def test_a_plan_never_takes_a_case_out_of_the_queue(desk):
    case_id = desk.case("uncertain")
    assert desk.plan(case_id, "discharge")["status"] == "awaiting_review"
    assert [case["id"] for case in desk.client.get("/api/v1/queue").json()["items"]] == [case_id]
    assert desk.do(case_id, "verdicts", decision="biopsy")["need"] == "answer"


def test_new_findings_make_the_report_preliminary_again(desk):
    case_id = desk.case("suspicious")
    desk.plan(case_id, "treat")
    assert desk.do(case_id, "assessments", findings={"vessels": True})["signoff"] == "preliminary"


def test_a_plan_made_without_seeing_the_histology_is_refused(desk):
    case_id = desk.case("likely_benign")
    opened = desk.get(case_id).json()["updated_at"]
    desk.do(case_id, "histology", diagnosis="mel")
    assert desk.post(case_id, "plans", action="discharge", as_of=opened).json()["code"] == "case_changed"


@pytest.mark.parametrize("recall_on", [None, "2001-01-01", "9999-12-31", "soon"])
def test_monitoring_needs_a_recall_that_can_be_kept(desk, recall_on):
    response = desk.post(desk.case("suspicious"), "plans", action="monitor", recall_on=recall_on)
    assert response.status_code == 422
    assert "recall_on" in response.text


def test_a_benign_impression_clears_nothing(desk):
    case = desk.do(desk.case("suspicious"), "impressions", diagnosis="nv", disagrees=True)
    assert (case["status"], case["standing"]["title"]) == ("needs_plan", "Suspicious")


def test_a_cancer_named_on_the_form_is_never_likely_benign(api, image_ending):
    case = new_case(api(), {"impression": "mel"}, image_ending("likely_benign"))
    assert case["assessment"]["outcome"] != "likely_benign"
    assert [(each["diagnosis"], each["assessment_id"]) for each in case["impressions"]] == [("mel", None)]


def test_a_cancer_named_while_the_case_waits_makes_it_urgent(desk):
    case_id = desk.case("likely_benign", second_read=True)
    assert desk.do(case_id, "impressions", diagnosis="mel")["referral"]["urgency"] == "urgent"


@pytest.mark.parametrize(
    ("earlier", "plan", "reassuring"),
    [
        ("suspicious", None, False),
        ("uncertain", None, False),
        ("suspicious", "biopsy", False),
        ("suspicious", "treat", True),
        ("likely_benign", None, True),
    ],
)
def test_a_milder_follow_up_does_not_clear_what_is_unsettled(desk, image_ending, earlier, plan, reassuring):
    case_id = desk.case(earlier)
    lesion = (desk.plan(case_id, plan) if plan else desk.get(case_id).json())["lesion"]
    visit = new_case(desk.client, {"lesion": {"id": lesion["id"]}}, image_ending("likely_benign"))
    assert (visit["standing"]["reassuring"], visit["need"]) == (reassuring, None if reassuring else "plan")


@pytest.mark.parametrize("part", ["impressions", "histology"])
def test_a_cancer_that_the_model_missed_does_not_sort_as_routine(desk, part):
    assert desk.do(desk.case("likely_benign"), part, diagnosis="mel")["urgency"] == "urgent"


def test_a_clear_re_excision_does_not_take_the_cancer_off_the_record(desk):
    case_id = desk.case("likely_benign")
    found = desk.do(case_id, "histology", diagnosis="mel")["histology"]["id"]
    desk.plan(case_id, "excise")
    refused = desk.post(case_id, "histology", diagnosis="other_benign", amends=found)
    assert refused.json()["code"] == "cancer_on_record"
    table = {"file": ("results.csv", f"case_id,diagnosis\n{case_id},nevus\n")}
    assert "later specimen" in desk.client.post("/api/v1/histology/import?amend=true", files=table).text
    case = desk.do(case_id, "histology", diagnosis="no_residual")
    assert (case["standing"]["cancer"], case["biopsy_planned_at"]) == (True, None)
