import re

import pytest
from fastapi.testclient import TestClient

from app.http.cookies import CSRF_COOKIE
from tests.app.visiting import Visiting
from tests.ehr import MRN, running_ehr
from tests.samples import PASSWORD, new_case, picture

SQLITE_ONLY = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def doctor(api, ehr, make_user):
    ehr.link(api("admin"), user := make_user())
    return user


def logged_in_as(browser):
    return browser.get("/api/v1/me").json().get("id")


def opened_patient(browser, response):
    assert response.status_code == 303, response.text
    return browser.get("/api/v1" + response.headers["Location"]).json()["patient"]


def send_form(browser, path, page, **fields):
    seal = re.search('name="seal" value="(.*?)"', page.text)[1]
    return browser.post(path, data={"seal": seal, "csrf_token": browser.cookies[CSRF_COOKIE], **fields})


def test_the_first_launch_asks_for_a_login_and_later_ones_open_the_patient_at_once(
    app, ehr, browser_client, make_user
):
    shared, user = browser_client("admin"), make_user()
    shared.cookies = {cookie.name: cookie.value for cookie in shared.cookies.jar}
    page = ehr.launch(shared)
    assert "Log in once" in page.text and logged_in_as(shared) is None
    browser = TestClient(app, follow_redirects=False)
    page = ehr.launch(browser)
    assert send_form(browser, "/ehr/link", page, email=user.email, password="wrong").status_code == 422
    ann = opened_patient(browser, send_form(browser, "/ehr/link", page, email=user.email, password=PASSWORD))
    assert [ann[name] for name in ("identifier", "name", "birth_date", "sex")] == [
        "7",
        "Ann Doe",
        "1990-03-04",
        "female",
    ]
    elsewhere = TestClient(app, follow_redirects=False)
    assert opened_patient(elsewhere, ehr.launch(elsewhere))["id"] == ann["id"]
    assert opened_patient(elsewhere, ehr.launch(elsewhere, "bob"))["name"] == "Bob Doe"
    assert logged_in_as(elsewhere) == str(user.id)


@SQLITE_ONLY
def test_only_a_verified_address_links_and_only_once(api, anonymous, ehr, make_user):
    user = make_user()
    ehr.claims = {"email": user.email}
    assert "Log in once" in ehr.launch(anonymous).text
    ehr.claims["email_verified"] = True
    assert ehr.launch(anonymous).status_code == 303
    ehr.user = "Practitioner/successor"
    assert "Log in once" in ehr.launch(anonymous).text
    ehr.user = "Patient/ann"
    assert "only for the EHR" in ehr.launch(anonymous).text
    ehr.user = "Practitioner/1"
    api("admin").post(f"/api/v1/users/{user.id}/disable")
    assert "disabled" in ehr.launch(anonymous).text


@SQLITE_ONLY
def test_a_launch_needs_a_registered_ehr_and_this_browsers_secrets(api, app, anonymous, ehr, doctor):
    with running_ehr() as stranger:
        assert anonymous.get(f"/ehr/launch?{stranger.launch_query()}").status_code == 403
        assert stranger.paths == []
    assert "took too long" in TestClient(app).get(ehr.way_back(anonymous)).text
    overtaken, _ = ehr.way_back(anonymous), ehr.way_back(anonymous, "bob")
    assert "took too long" in anonymous.get(overtaken).text
    for changes, cause in [({"nonce": "other"}, "not valid"), ({"code_challenge": "other"}, "Answered 400")]:
        assert cause in ehr.launch(anonymous, changes=changes).text
    assert "named no patient" in ehr.launch(anonymous, None).text
    ehr.smart["issuer"] = "https://other.test"
    assert "not valid" in ehr.launch(anonymous).text
    assert (
        "took too long"
        in anonymous.post("/ehr/link", data={"seal": "x", "csrf_token": anonymous.cookies[CSRF_COOKIE]}).text
    )
    assert logged_in_as(anonymous) is None
    del ehr.smart["issuer"], ehr.smart["jwks_uri"]  # as in SMART 1
    assert ehr.launch(anonymous).status_code == 303
    api("admin").delete(f"/api/v1/ehrs/{ehr.id}")
    assert anonymous.get(f"/ehr/launch?{ehr.launch_query()}").status_code == 403


@SQLITE_ONLY
def test_it_proves_itself_with_a_secret_or_with_its_published_keys(api, anonymous, ehr, doctor):
    admin = api("admin")
    ehr.client |= {"token_endpoint_auth_method": "client_secret_basic", "client_secret": "hush"}
    assert "Asking for a token" in ehr.launch(anonymous).text
    assert "hush" not in str(ehr.register(admin, authentication="secret", client_secret="hush"))
    ehr.register(admin, authentication="secret")
    assert "hush" not in admin.get(f"/admin/ehrs/{ehr.id}").text
    assert ehr.launch(anonymous).status_code == 303
    ehr.client |= {"token_endpoint_auth_method": "none", "client_secret": None}
    ehr.client_keys = anonymous.get(f"/.well-known/ehrs/{ehr.id}/jwks.json").json()
    assert not any("d" in key for key in ehr.client_keys["keys"])
    ehr.register(admin, authentication="key")
    assert ehr.launch(anonymous).status_code == 303


@SQLITE_ONLY
def test_a_record_that_contradicts_the_ehr_is_not_opened(api, anonymous, ehr, doctor):
    api("admin").put("/api/v1/identifier-systems", json={"systems": [MRN]})
    new_case(api(), {"patient": {"identifier": "7", "birth_date": "1942-01-01"}})
    bob = new_case(api(), {"patient": {"identifier": "8", "age": 30}})["patient"]["id"]
    page = ehr.launch(anonymous)
    assert "1 Jan 1942" in page.text and "4 Mar 1990" in page.text
    assert "disagree" in send_form(anonymous, "/ehr/open", page, confirmed="true").text
    page = ehr.launch(anonymous, "bob")
    assert opened_patient(anonymous, send_form(anonymous, "/ehr/open", page, confirmed="true"))["id"] == bob


@SQLITE_ONLY
def test_a_cards_link_opens_its_case_only_for_its_own_patient(api, anonymous, ehr, doctor):
    case = new_case(api(), {"patient": {"identifier": "7", "issuer": MRN}})
    assert ehr.launch(anonymous, appContext=case["id"]).headers["Location"] == f"/cases/{case['id']}"
    assert opened_patient(anonymous, ehr.launch(anonymous, "bob", appContext=case["id"]))["name"] == "Bob Doe"


@SQLITE_ONLY
def test_only_registered_origins_may_frame_and_only_after_a_launch(api, anonymous, ehr, doctor):
    def ancestors():
        return anonymous.get("/login").headers["Content-Security-Policy"].partition("frame-ancestors ")[2]

    admin = api("admin")
    ehr.register(admin, frame_origins=["https://EHR.test:8443/"])
    assert ancestors() == "'none'"
    ehr.launch(anonymous)
    assert ancestors() == "https://ehr.test:8443"
    for origin in ("https://*.test", "https://a.test;b", "https://a.test/chart", "http://a.test", "*"):
        new = {"name": "B", "fhir_url": "https://b.test", "client_id": "b", "frame_origins": [origin]}
        assert admin.post("/api/v1/ehrs", json=new).status_code == 422
    admin.delete(f"/api/v1/ehrs/{ehr.id}")
    assert ancestors() == "'none'"


def test_once_the_ehr_has_moved_on_the_last_visit_takes_no_photo_until_its_patient_is_confirmed(
    api, anonymous, ehr, doctor
):
    def takes_a_photo():
        return ann.upload(picture()).json().get("code") != "ehr_moved_on"

    ehr.launch(anonymous)
    ann = Visiting(api(), "7", issuer=MRN)
    assert takes_a_photo()
    ehr.way_back(anonymous, "bob")  # it never completes
    assert not takes_a_photo()
    assert "has moved on" in anonymous.get(f"/visits/{ann.id}").text
    ehr.launch(anonymous)
    assert takes_a_photo()
    ehr.launch(TestClient(anonymous.app, follow_redirects=False), "bob")  # in another browser
    assert not takes_a_photo()
    ann.client.post(f"{ann.path}/confirm-patient")
    assert takes_a_photo()
