import re
from uuid import uuid4

import pytest
from fastapi.routing import iter_route_contexts

from app.access.accounts.actor import Role
from app.http.cookies import CSRF_FIELD, CSRF_HEADER
from app.http.routing import GuardedRoute, page_router
from app.http.urls import TOKEN_PATH

# Adding to these lists publishes something: think first.
UNGUARDED = {"/static"}
PUBLIC = {
    "/health/live",
    "/health/ready",
    "/login",
    "/logout",
    "/login/forgotten",
    "/login/resume",
    "/login/sso",
    "/login/sso/callback",
    "/oauth/token",
    "/ehr/launch",
    "/ehr/callback",
    "/ehr/link",
    "/.well-known/ehrs/{ehr_id}/jwks.json",
    "/cds-services",
    "/cds-services/lesionwise",  # asks for the EHR's own token
    "/.well-known/smart-configuration",
    "/fhir/.well-known/smart-configuration",
    "/metrics",  # asks for its own token
    "/password/{token}",
    "/fhir/metadata",
    "/fhir/CodeSystem",
    "/fhir/CodeSystem/{id}",
    "/api/v1/phone",  # these two ask for a visit's link
    "/api/v1/phone/photos",
    "/phone",
    "/api/docs",
    "/api/v1/openapi.json",
}
# Where the design names the role, it is checked against this and not against the route's own word.
ROLE_BY_PATH = {
    r"/(queue|claim|verdicts?)\b": Role.REVIEWER,
    r"/(users|keys|clients|audit|admin|webhooks|erasure|thresholds|bundles?|training-data)\b": Role.ADMIN,
    r"/v1/(ehrs|identifier-systems)\b": Role.ADMIN,
}


def guarded_routes(app):
    routes = [context.original_route for context in iter_route_contexts(app.routes)]
    assert {route.path for route in routes if not isinstance(route, GuardedRoute)} <= UNGUARDED
    return [route for route in routes if isinstance(route, GuardedRoute)]


def calls(app):
    for route in guarded_routes(app):
        for method in route.methods:
            yield route.permission, method, re.sub(r"\{.*?\}", str(uuid4()), route.path)


def test_every_route_declares_a_permission_that_fits_it(app):
    for route in guarded_routes(app):
        assert route.permission.role or route.path in PUBLIC, route.path
        assert route.permission.role is not Role.REFERRER or "/histology" not in route.path, route.path
        for pattern, role in ROLE_BY_PATH.items():
            if re.search(pattern, route.path):
                assert route.permission.role in (role, Role.ADMIN), route.path


def test_a_route_without_a_permission_cannot_be_built():
    with pytest.raises(TypeError, match="permission"):
        page_router().get("/forgotten")(lambda: None)


def test_every_route_turns_away_strangers(app, anonymous):
    for permission, method, path in calls(app):
        if permission.role:
            response = anonymous.request(method, path)
            sent_to_login = response.headers.get("Location", "").startswith("/login")
            assert response.status_code == 401 or sent_to_login, (method, path)


@pytest.mark.parametrize("role", Role)
def test_every_route_admits_just_the_roles_that_it_names(app, api, role):
    client = api(role)
    for permission, method, path in calls(app):
        if permission.role:
            status = client.request(method, path).status_code
            assert (status != 403) == client.actor.has_role(permission.role), (method, path)
            assert status < 500, (method, path)


def test_no_answer_may_be_cached_framed_or_run_foreign_script(app, api):
    client = api("admin")
    for _, method, path in calls(app):
        if method == "GET":
            headers = client.get(path).headers
            policy = headers["Content-Security-Policy"]
            assert "no-store" in headers["Cache-Control"], path
            assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy, path
            assert "unsafe" not in policy, path


def test_a_read_only_key_changes_nothing(app, api):
    client = api("admin", read_only=True)
    for permission, method, path in calls(app):
        if permission.role and method != "GET" and not permission.only_reads:
            assert client.request(method, path).status_code == 403, (method, path)


def test_a_key_limited_to_its_own_cases_cannot_make_a_wider_one(api):
    limited = api("admin", own_cases_only=True)
    assert limited.post("/api/v1/keys", json={"name": "wider", "role": "admin"}).status_code == 403


def test_every_change_by_cookie_needs_the_csrf_token(app, browser_client):
    client = browser_client("admin")
    del client.headers[CSRF_HEADER]
    for _, method, path in calls(app):
        if method != "GET" and path not in (TOKEN_PATH, "/cds-services/lesionwise"):
            assert client.request(method, path).status_code == 403, (method, path)


def test_the_csrf_token_counts_in_a_form_but_not_from_another_site(browser_client, picture):
    client = browser_client()
    token = client.headers.pop(CSRF_HEADER)

    def upload(token, site):
        form = {"data": {CSRF_FIELD: token}, "files": {"image": picture()}}
        return client.post("/api/v1/cases", **form, headers={"Sec-Fetch-Site": site}).status_code

    assert upload(token, "same-origin") == 201
    assert upload("wrong", "same-origin") == upload(token, "same-site") == 403
