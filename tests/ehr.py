"""An EHR on loopback. pyop, which shares no code with Lesionwise, issues its codes and ID tokens."""

import json
import time
from contextlib import contextmanager
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

import httpx2
import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jwkest.jwk import KEYS
from jwkest.jws import JWS
from pyop.authz_state import AuthorizationState
from pyop.exceptions import InvalidClientAuthentication, OAuthError
from pyop.provider import Provider
from pyop.subject_identifier import HashBasedSubjectIdentifierFactory
from pyop.userinfo import Userinfo

from app.access.ehr.schemas import LAUNCH_SCOPE
from tests.conftest import serving
from tests.receivers import OPEN_PORTS
from tests.sso_provider import KEY

MRN = "urn:oid:1.2.3"


def person(number, given, born, gender):
    return {
        "resourceType": "Patient",
        "id": given.lower(),
        "identifier": [{"system": MRN, "value": number}],
        "name": [{"use": "official", "family": "Doe", "given": [given]}],
        "birthDate": born,
        "gender": gender,
    }


class Ehr:
    """`user` is whoever sits at its screen, and `claims` is added to their ID token."""

    def __init__(self):
        self.patients = {
            "ann": person("7", "Ann", "1990-03-04", "female"),
            "bob": person("8", "Bob", "1942-05-06", "male"),
        }
        self.user, self.claims = "Practitioner/1", {}
        self.client = {"redirect_uris": ["http://testserver/ehr/callback"], "response_types": ["code"]}
        self.client["token_endpoint_auth_method"] = "none"
        self.client_keys = None  # once set, the client must sign
        self.contexts, self.tokens, self.paths = {}, {}, []
        self.fhir = self.read_patient

    def start(self, url):
        self.url, self.fhir_url = url, f"{url}/fhir"
        self.smart = {
            "authorization_endpoint": f"{url}/authorize",
            "token_endpoint": f"{url}/token",
            "jwks_uri": f"{url}/jwks",
            "issuer": url,
        }
        known = self.smart | {"issuer": "https://ehr.example.org", "scopes_supported": LAUNCH_SCOPE.split()}
        state = AuthorizationState(HashBasedSubjectIdentifierFactory("salt"))
        self.provider = Provider(KEY, known, state, {"skin": self.client}, Userinfo({}))
        self.provider.configuration_information["issuer"] = url  # pyop wants https at first

    def launch_query(self, patient="ann", **context):
        self.contexts[launch := str(uuid4())] = {"patient": patient, **context}
        return urlencode({"iss": self.fhir_url, "launch": launch})

    def authorize(self, request: Request):
        assert request.query_params["aud"] == self.fhir_url
        assert request.query_params["code_challenge_method"] == "S256"
        asked = self.provider.parse_authentication_request(request.url.query)
        self.provider.userinfo = Userinfo({self.user: {}})
        answer = self.provider.authorize(asked, self.user)
        self.contexts[answer["code"]] = self.contexts.pop(request.query_params["launch"])
        return RedirectResponse(answer.request(asked["redirect_uri"]), 303)

    async def token(self, request: Request):
        form = dict(parse_qsl((await request.body()).decode()))
        if self.client_keys:
            form["client_id"] = self.client_that_signed(form.pop("client_assertion", ""))
        if form["grant_type"] == "client_credentials":
            self.tokens[token := str(uuid4())] = ""
            return {"access_token": token, "token_type": "bearer"}
        claims = {"fhirUser": f"{self.fhir_url}/{self.user}", **self.claims}
        answer = self.provider.handle_token_request(urlencode(form), request.headers, claims).to_dict()
        context = self.contexts.pop(form["code"])
        self.tokens[answer["access_token"]] = f"Patient/{context['patient']}"
        return answer | context

    def client_that_signed(self, assertion):
        if not assertion:
            raise InvalidClientAuthentication("It must sign.")
        (keys := KEYS()).load_dict(self.client_keys)
        claims = JWS().verify_compact(assertion, keys.keys())
        assert (claims["aud"], claims["sub"]) == (self.smart["token_endpoint"], claims["iss"])
        assert 0 < claims["exp"] - time.time() <= 300
        return claims["iss"]

    async def guarded_fhir(self, request: Request, path: str):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        allowed = token in self.tokens and path.startswith(self.tokens[token])
        if not (allowed or path == "metadata"):
            return Response(status_code=401)
        return self.fhir(request, path, json.loads(await request.body() or "null"))

    def read_patient(self, _request, path, _body):
        return self.patients.get(path.removeprefix("Patient/")) or Response(status_code=404)

    def chart(self, app: str, patient: str):
        address = escape(f"{app}/ehr/launch?{self.launch_query(patient)}")
        return HTMLResponse(f'<iframe title="App" width="1200" height="800" src="{address}"></iframe>')

    def endpoints(self):
        app = FastAPI()

        @app.middleware("http")
        async def note_path(request, call_next):
            self.paths.append(request.url.path)
            return await call_next(request)

        app.get("/fhir/.well-known/smart-configuration")(lambda: self.smart)
        app.get("/.well-known/openid-configuration")(lambda: {"jwks_uri": f"{self.url}/jwks"})
        app.get("/jwks")(lambda: self.provider.jwks)
        app.get("/authorize")(self.authorize)
        app.post("/token")(self.token)
        app.get("/chart")(self.chart)
        app.api_route("/fhir/{path:path}", methods=["GET", "POST", "PUT"])(self.guarded_fhir)
        app.exception_handler(OAuthError)(lambda _, error: JSONResponse({"error": error.oauth_error}, 400))
        return app

    def register(self, admin, **settings):
        """Or changes its settings, if it is registered."""
        new = {"name": "Hospital EHR", "fhir_url": self.fhir_url, "client_id": "skin", **settings}
        known = hasattr(self, "id")
        response = admin.request(
            "PUT" if known else "POST", "/api/v1/ehrs" + (f"/{self.id}" if known else ""), json=new
        )
        assert response.is_success, response.text
        self.id = response.json()["id"]
        return response.json()

    def link(self, admin, user):
        new = {"ehr_user": self.user, "user_id": str(user.id)}
        return admin.post(f"/api/v1/ehrs/{self.id}/links", json=new).json()["links"][-1]

    def way_back(self, browser, patient="ann", changes=(), **context):
        """Where the EHR sends a browser that launched from this patient's chart."""
        started = browser.get(f"/ehr/launch?{self.launch_query(patient, **context)}")
        assert started.status_code == 303, started.text
        return httpx2.get(httpx2.URL(started.headers["Location"]).copy_merge_params(dict(changes))).headers[
            "Location"
        ]

    def launch(self, browser, patient="ann", **context):
        return browser.get(self.way_back(browser, patient, **context))


@contextmanager
def running_ehr():
    ehr = Ehr()
    with serving(ehr.endpoints()) as url:
        ehr.start(url)
        OPEN_PORTS.add(port := urlsplit(url).port)
        try:
            yield ehr
        finally:
            OPEN_PORTS.discard(port)


@pytest.fixture
def ehr(api):
    with running_ehr() as ehr:
        ehr.register(api("admin"))
        yield ehr
