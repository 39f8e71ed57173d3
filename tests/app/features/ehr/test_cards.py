import time
from datetime import timedelta
from uuid import uuid4

import pytest
from jwkest.jws import JWS

from app.platform.storage.tables import now
from tests.app.fhir.checks import walk
from tests.app.visiting import Visiting
from tests.ehr import MRN
from tests.samples import REFERRED, new_case, picture
from tests.sso_provider import KEY

SERVICE = "/cds-services/lesionwise"
ANN = {"patient": {"identifier": "7", "issuer": MRN}, "lesion": {"side": "left", "label": "far " * 50}}
SQLITE_ONLY = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def ehr(ehr, api):
    ehr.register(api("admin"), cds_jwks_url=f"{ehr.url}/jwks")
    return ehr


def token_of(ehr, **changes):
    claims = {"iss": ehr.fhir_url, "aud": [f"http://testserver{SERVICE}"], "jti": str(uuid4())}
    claims |= {"iat": int(time.time()), "exp": int(time.time()) + 300}
    key = type(KEY)(key=KEY.key, kid=KEY.kid)
    return JWS(claims | changes, alg="RS384", typ="JWT").sign_compact([key])


def call(client, ehr, patient="ann", token=None, **changes):
    body = {
        "hook": "patient-view",
        "hookInstance": str(uuid4()),
        "context": {"userId": ehr.user, "patientId": patient},
        "prefetch": {"patient": ehr.patients[patient]},
    }
    headers = {"Authorization": f"Bearer {token or token_of(ehr)}"}
    return client.post(SERVICE, json=body | changes, headers=headers)


def shown(response):
    assert response.status_code == 200, response.text
    cards = response.json()["cards"]
    for card in cards:
        assert len(card["summary"]) < 140 and not [each for each in walk(card) if each in (None, "", [], {})]
        assert (card["links"][0]["type"], card["links"][0]["url"]) == (
            "smart",
            "http://testserver/ehr/launch",
        )
    return [(card["indicator"], card["summary"].rpartition(": ")[2]) for card in cards]


def test_there_is_a_card_for_each_thing_due_and_none_otherwise(
    api, anonymous, ehr, image_ending, monkeypatch
):
    def act(case, action, **body):
        assert client.post(f"/api/v1/cases/{case['id']}/{action}", json=body).is_success

    client = api("reviewer")
    [service] = anonymous.get("/cds-services").json()["services"]
    assert (service["hook"], f"/cds-services/{service['id']}") == ("patient-view", SERVICE)
    assert shown(call(anonymous, ehr)) == []
    cancer, recalled, biopsied = (new_case(client, ANN, image_ending("likely_benign")) for _ in range(3))
    referred = new_case(client, REFERRED | ANN, image_ending("likely_benign"))
    client.post(
        f"/api/v1/cases/{recalled['id']}/plans",
        json={"action": "monitor", "recall_on": str(now().date() + timedelta(10))},
    )
    client.post(f"/api/v1/cases/{biopsied['id']}/plans", json={"action": "biopsy"})
    assert shown(call(anonymous, ehr)) == []
    act(referred, "verdicts", decision="see_in_person")
    act(cancer, "histology", diagnosis="mel")
    monkeypatch.setattr("app.features.ehr.cards.now", lambda: now() + timedelta(days=20))
    answer = call(anonymous, ehr)
    assert shown(answer)[0] == ("critical", "cancer on histology, with no plan")
    assert answer.json()["cards"][0]["links"][0]["appContext"] == cancer["id"]
    assert {summary for _, summary in shown(answer)[1:]} == {
        *("an expert has answered", "its recall is overdue", "its histology result is missing")
    }
    assert shown(call(anonymous, ehr, "bob")) == []
    assert shown(call(anonymous, ehr, context={"userId": "Patient/ann", "patientId": "ann"})) == []


def test_only_a_fresh_token_of_a_registered_ehr_is_answered(api, anonymous, ehr):
    used = token_of(ehr)
    assert call(anonymous, ehr, token=used).status_code == 200
    for token in (
        used,
        token_of(ehr, iss="https://other.test"),
        token_of(ehr, aud="http://testserver/cds-services"),
        token_of(ehr, exp=int(time.time()) - 60),
        token_of(ehr)[:-8] + "A" * 8,
        api("admin").headers["Authorization"].split()[1],
    ):
        assert call(anonymous, ehr, token=token).status_code == 401
    assert anonymous.post(SERVICE, json={}).status_code == 401


@SQLITE_ONLY
def test_a_patient_who_cannot_be_told_never_looks_as_if_nothing_were_due(
    api, anonymous, ehr, image_ending, receiver
):
    new_case(api(), {"patient": ANN["patient"] | {"birth_date": "1990-03-04"}}, image_ending("suspicious"))
    ehr.tokens["lent"], elsewhere = "Patient/ann", receiver()
    lent = {"prefetch": {}, "fhirAuthorization": {"access_token": "lent"}}
    assert shown(call(anonymous, ehr, **lent, fhirServer=ehr.fhir_url))[0][1] == "needs a plan"
    for changes in (
        {"prefetch": None},
        {"prefetch": {"patient": ehr.patients["bob"]}},
        lent | {"fhirServer": elsewhere.url},
    ):
        assert call(anonymous, ehr, **changes).status_code == 412
    assert elsewhere.requests == []
    ehr.patients["ann"]["birthDate"] = "1950-01-01"
    assert shown(call(anonymous, ehr)) == [
        ("warning", "Lesionwise has another name or birth date under this number")
    ]


@SQLITE_ONLY
def test_opening_another_chart_closes_the_launched_visit_to_photos(api, anonymous, ehr, make_user):
    ehr.link(api("admin"), make_user())
    ehr.launch(anonymous)
    visit = Visiting(api(), "7", issuer=MRN)
    for patient, status in (("ann", 201), ("bob", 409)):
        call(anonymous, ehr, patient)
        assert visit.upload(picture()).status_code == status
