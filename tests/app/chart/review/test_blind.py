import pytest

from tests.app.arranged import REASON, arranged_case

FROM_THE_MODEL = (
    REASON.message,
    "ncertain",
    "uspicious",
    "rgent",
    "37%",
    "cancer_risk",
    "due_at",
    "heat-map",
)


@pytest.fixture
def case(api, clinic):
    author = api().actor
    return arranged_case(clinic, author, "uncertain", follows=arranged_case(clinic, author, "suspicious"))


@pytest.fixture
def reviewer(browser_client):
    client = browser_client("reviewer")
    assert client.put("/api/v1/queue/preferences", json={"blind": True}).json() == {"blind": True}
    return client


def answer(reviewer, case, **verdict):
    answered = reviewer.post(f"/api/v1/cases/{case}/verdicts", json={"decision": "biopsy", **verdict})
    return answered.json()["referral"]["verdict"]


def test_nothing_from_the_model_leaves_the_server_before_the_verdict(reviewer, case):
    for method, url in [
        ("GET", "/queue"),
        ("GET", "/api/v1/queue"),
        ("POST", "/api/v1/queue/next"),
        ("POST", f"/api/v1/cases/{case}/claim"),
        ("GET", f"/queue/{case}"),
        ("GET", f"/api/v1/cases/{case}/review"),
        ("DELETE", f"/api/v1/cases/{case}/claim"),
        ("POST", f"/queue/{case}/claim"),
    ]:
        text = reviewer.request(method, url).text.replace("Most urgent first", "")
        assert case in text or "Yours" in text, url
        assert [word for word in FROM_THE_MODEL if word in text] == [], url
    assert reviewer.get(f"/api/v1/cases/{case}/image").status_code == 200
    verdict = answer(reviewer, case)
    assert verdict["blind"]
    assert REASON.message in reviewer.get(f"/queue/{case}").text
    assert answer(reviewer, case, amends=verdict["id"]) == verdict
    assert not answer(reviewer, case, amends=verdict["id"], note="Having seen the model.")["blind"]


@pytest.mark.parametrize(
    "look", ["/queue/{}?reveal=true", "/cases/{}", "/api/v1/cases", "/api/v1/cases/{}/heat-map"]
)
def test_a_look_at_the_model_anywhere_is_recorded_with_the_verdict(reviewer, case, look):
    assert reviewer.get(f"/api/v1/cases/{case}/review").json()["counts_as_blind"]
    assert reviewer.get(look.format(case)).status_code == 200
    assert "will not be marked as blind" in reviewer.get(f"/queue/{case}").text
    assert not answer(reviewer, case)["blind"]


def test_filters_and_counts_do_not_give_the_model_away(reviewer, case):
    for where in ({"urgency": "urgent"}, {"only": "second_reads"}):
        assert reviewer.get("/api/v1/queue", params=where).status_code == 422
        assert reviewer.post("/api/v1/queue/next", json=where).status_code == 422
    counts = reviewer.get("/api/v1/queue/counts").json()
    assert (counts["waiting"], counts["urgent"], counts["second_reads"]) == (1, None, None)


def test_the_choice_is_ones_own_and_can_be_undone(reviewer, api, case):
    assert "assessment" in api("reviewer").get("/api/v1/queue").json()["items"][0]
    reviewer.post("/queue/preferences", data={"blind": "False"})
    assert REASON.message in reviewer.get("/queue").text
    assert not answer(reviewer, case)["blind"]
