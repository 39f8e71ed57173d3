import pytest

from app.access.local.logins import actor_for_login
from app.access.local.password_links import issue_password_link
from app.http.cookies import CSRF_COOKIE, CSRF_HEADER, LOGIN_COOKIE
from app.http.logins import BROWSER_COOKIE
from tests.samples import PASSWORD


@pytest.fixture
def visitor(anonymous):
    anonymous.get("/login")
    anonymous.headers[CSRF_HEADER] = anonymous.cookies[CSRF_COOKIE]
    return anonymous


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/cases?status=needs_plan", "/cases?status=needs_plan"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("/\t/example.org", "/"),
        ("https://example.org", "/"),
    ],
)
def test_logging_in_leads_only_to_this_server(visitor, make_user, wanted, reached):
    response = visitor.post("/login", data={"email": make_user().email, "password": PASSWORD, "next": wanted})
    assert response.headers["Location"] == reached


def test_a_wrong_password_is_explained_and_logs_no_one_in(visitor, make_user):
    response = visitor.post("/login", data={"email": make_user().email, "password": "wrong"})
    assert (response.status_code, "password is wrong" in response.text) == (422, True)
    assert visitor.get("/cases").headers["Location"] == "/login?next=%2Fcases"


def test_logging_out_ends_the_login_on_the_server(browser_client):
    client = browser_client()
    cookies = dict(client.cookies)
    client.post("/logout")
    client.cookies = cookies
    assert client.get("/cases").status_code == 303


def test_a_link_sets_a_password_once_and_survives_a_typing_error(clinic, visitor, make_user):
    link = issue_password_link(clinic, None, user_id=make_user().id)
    password = " a long new password "
    assert "differ" in visitor.post(link, data={"password": password, "password_again": "other"}).text
    assert visitor.post(link, data={"password": password, "password_again": password}).status_code == 303
    assert visitor.get("/cases").status_code == 200
    assert "has been used" in visitor.get(link).text


def test_a_stranger_at_the_same_address_cannot_lock_a_doctor_out_of_her_browser(clinic, visitor, make_user):
    form = {"email": make_user().email, "password": PASSWORD}
    visitor.post("/login", data=form)
    hers = dict(visitor.cookies)
    del visitor.cookies[BROWSER_COOKIE]
    *_, last = (visitor.post("/login", data=form | {"password": "guess"}) for _ in range(6))
    assert (last.status_code, last.headers["Retry-After"]) == (429, "300")
    visitor.cookies = hers
    assert visitor.post("/login", data=form).status_code == 303
    assert actor_for_login(clinic, token=hers[LOGIN_COOKIE]) is None
