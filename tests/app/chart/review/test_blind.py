import re

import pytest

from tests.app.arranged import REASON, arranged_case
from tests.samples import PASSWORD, REFERRED, new_case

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


@pytest.mark.parametrize("look", ["/cases/{}", "/api/v1/cases", "/api/v1/cases/{}/heat-map"])
def test_a_look_at_the_model_before_the_choice_is_recorded_with_the_verdict(browser_client, case, look):
    reviewer = browser_client("reviewer")
    assert reviewer.get(look.format(case)).status_code == 200
    reviewer.put("/api/v1/queue/preferences", json={"blind": True})
    assert "will not be marked as blind" in reviewer.get(f"/queue/{case}").text
    assert not answer(reviewer, case)["blind"]


def test_the_result_is_kept_back_everywhere_until_it_is_asked_for(reviewer, case):
    assert reviewer.get(f"/cases/{case}").headers["Location"] == f"/queue/{case}"
    for part in ("", "/heat-map", "/similar-lesions"):
        assert reviewer.get(f"/api/v1/cases/{case}{part}").json()["code"] == "blind"
    listed = reviewer.get("/cases").text
    assert case not in listed and "shown only in" in listed
    assert reviewer.get(f"/api/v1/cases/{case}/review").json()["counts_as_blind"]
    assert REASON.message in reviewer.get(f"/queue/{case}?reveal=true").text
    assert reviewer.get(f"/api/v1/cases/{case}/heat-map").status_code == 200
    assert not answer(reviewer, case)["blind"]


def test_a_blind_reviewer_still_gets_the_results_of_their_own_cases(reviewer):
    own = new_case(reviewer, REFERRED)
    assert reviewer.get("/api/v1/cases").json()["items"] == [own]


def test_it_can_be_chosen_with_the_first_password(api, anonymous):
    admin = api("admin")
    user = admin.post("/api/v1/users", json={"email": "new@example.org", "role": "reviewer"}).json()
    link = admin.post(f"/api/v1/users/{user['id']}/password-link").json()["path"]
    token = re.search(r'name="csrf_token" value="([^"]+)"', anonymous.get(link).text)[1]
    anonymous.post(
        link, data={"password": PASSWORD, "password_again": PASSWORD, "blind": "true", "csrf_token": token}
    )
    assert anonymous.get("/api/v1/queue/preferences").json() == {"blind": True}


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
