"""pyop, an OpenID Connect provider that shares no code with our client, on loopback. It enforces PKCE."""

import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from Cryptodome.PublicKey import RSA
from fastapi import FastAPI, Form, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jwkest.jwk import RSAKey
from pyop.authz_state import AuthorizationState
from pyop.exceptions import OAuthError
from pyop.provider import Provider
from pyop.subject_identifier import HashBasedSubjectIdentifierFactory
from pyop.userinfo import Userinfo

from tests.conftest import serving

KEY = RSAKey(key=RSA.generate(2048), kid="one", alg="RS256", use="sig")
LOGIN_FORM = '<form method="post"><input name="person" aria-label="Person"><button>Authorize</button></form>'


def endpoints(provider, paths, id_claims):
    app = FastAPI()

    @app.middleware("http")
    async def note_path(request, call_next):
        paths.append(request.url.path)
        return await call_next(request)

    @app.post("/authorize")
    def authorize(request: Request, person: str = Form()):
        asked = provider().parse_authentication_request(request.url.query)
        return RedirectResponse(provider().authorize(asked, person).request(asked["redirect_uri"]), 303)

    @app.post("/token")
    async def token(request: Request):
        def claims(person, _client):
            return {"auth_time": int(time.time()), **id_claims[person]}

        body = (await request.body()).decode()
        return provider().handle_token_request(body, request.headers, claims).to_dict()

    @app.get("/userinfo")
    def userinfo(request: Request):
        return provider().handle_userinfo_request("", request.headers).to_dict()

    app.get("/.well-known/openid-configuration")(lambda: provider().provider_configuration.to_dict())
    app.get("/jwks")(lambda: provider().jwks)
    app.get("/authorize")(lambda: HTMLResponse(LOGIN_FORM))
    app.exception_handler(OAuthError)(lambda _, error: JSONResponse({"error": error.oauth_error}, 400))
    return app


@contextmanager
def running_provider(monkeypatch):
    """Apps created meanwhile use it. It sends people back only to addresses in `callbacks`."""
    people, paths, callbacks = {}, [], ["http://testserver/login/sso/callback"]
    id_claims = {}
    with ExitStack() as running:
        url = running.enter_context(serving(endpoints(lambda: provider, paths, id_claims)))
        configuration = {
            "issuer": "https://id.example.org",  # pyop wants https here, so the real one is set below
            "authorization_endpoint": f"{url}/authorize",
            "token_endpoint": f"{url}/token",
            "userinfo_endpoint": f"{url}/userinfo",
            "jwks_uri": f"{url}/jwks",
            "scopes_supported": ["openid", "email"],
        }
        clients = {
            "skin": {"client_secret": "secret", "redirect_uris": callbacks, "response_types": ["code"]}
        }
        state = AuthorizationState(HashBasedSubjectIdentifierFactory("salt"))
        provider = Provider(KEY, configuration, state, clients, Userinfo(people))
        provider.configuration_information["issuer"] = url
        settings = {"ISSUER": url, "CLIENT_ID": "skin", "CLIENT_SECRET": "secret", "NAME": "Hospital ID"}
        for name, value in settings.items():
            monkeypatch.setenv(f"LESIONWISE_OIDC_{name}", value)

        def add_person(name, email, verified=True, **in_id_token):
            people[name] = {"email": email} | ({} if verified is None else {"email_verified": verified})
            id_claims[name] = in_id_token | ({"email": email} if "xms_edov" in in_id_token else {})

        yield SimpleNamespace(paths=paths, callbacks=callbacks, add_person=add_person, stop=running.close)
