import pytest
from fastapi.testclient import TestClient

from app.http.cookies import CSRF_COOKIE, CSRF_HEADER
from tests.samples import PASSWORD


@pytest.fixture
def database_url():
    return None


@pytest.mark.parametrize(
    ("reached_at", "secure"),
    [
        ("http://testserver", False),
        ("https://testserver", True),
        pytest.param("http://testserver", True, marks=pytest.mark.settings(public_url="https://example.org")),
    ],
)
def test_behind_tls_cookies_are_secure_and_the_browser_is_told_to_stay_there(
    app, make_user, reached_at, secure
):
    client = TestClient(app, reached_at, cookies={CSRF_COOKIE: "a"}, headers={CSRF_HEADER: "a"})
    form = {"email": make_user().email, "password": PASSWORD}
    response = client.post("/login", data=form, follow_redirects=False)
    cookies = response.headers.get_list("Set-Cookie")
    assert len(cookies) == 2
    assert all("HttpOnly" in c and "SameSite=lax" in c and ("; Secure" in c) == secure for c in cookies)
    assert ("Strict-Transport-Security" in response.headers) == secure
