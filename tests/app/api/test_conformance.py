"""Schemathesis over every operation: no server error, and no answer that the description does not allow."""

import base64
import os
import socket
from copy import deepcopy
from functools import partial
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.app.visiting import Visiting
from tests.samples import REFERRED, blank_picture, new_case

EXAMPLES = int(os.environ.get("LESIONWISE_TEST_FUZZ_EXAMPLES", 4))
pytestmark = pytest.mark.settings(run_jobs=False)
PATIENCE_SECONDS = 120  # Schemathesis's 10 are too few on a busy machine
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
LONE = "<lone>"  # stands for a lone surrogate, which the client cannot encode
# What generators seldom reach. Each replaces a value of its own type.
AWKWARD = {
    str: ["a\0b", LONE, "0001-01-01", "9999-12-31", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59Z"],
    int: [2**31, 2**63, -(2**63) - 1, 10**400],
    float: [1e308, -1e308, 5e-324],
}


@pytest.fixture
def isolated_server(settings, live_server, monkeypatch):
    """No worker runs, so an invented webhook target gets no delivery, and no other address can be reached."""
    assert not settings.run_jobs
    url = live_server
    own, refused = (urlsplit(url).hostname, urlsplit(url).port), []
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def admit(allowed, address):
        if not allowed:
            refused.append(address)
            raise OSError("This test reaches its own server only.")

    def guarded_look_up(host, *rest, **options):
        admit(host in (own[0], "localhost"), host)
        return look_up(host, *rest, **options)

    def guarded_connect(self, address):
        admit(address == own, address)
        connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    yield url
    assert refused == []


def real_id(name, client, make_user, api):
    match name.removesuffix("_id"):
        case "id" | "case" | "patient" | "lesion" as part:
            case = new_case(client, {**REFERRED, "patient": {"identifier": "A-17"}})
            return (case if part in ("id", "case") else case[part])["id"]
        case "webhook":
            for earlier in client.get("/api/v1/webhooks").json():  # their number is limited
                client.delete(f"/api/v1/webhooks/{earlier['id']}")
            return client.post("/api/v1/webhooks", json={"url": "https://ehr.example/hook"}).json()["id"]
        case "batch":
            return client.post("/api/v1/batches", files={"files": ("a.jpg", blank_picture())}).json()["id"]
        case "visit":
            return Visiting(client).id
        case "result":
            table = {"file": ("results.csv", f"mrn,diagnosis\n{uuid4()},melanoma?")}
            report = client.post("/api/v1/histology/import?keep_unmatched=true", files=table).json()
            return report["unmatched"][0]["id"]
        case "user":
            return str(make_user().id)
        case "key":
            return str(api().actor.id)
    return None


def leaves(container):
    if isinstance(container, dict | list):
        for key in container if isinstance(container, dict) else range(len(container)):
            if type(container[key]) in AWKWARD:
                yield container, key
            yield from leaves(container[key])


def make_realistic(case, ids):
    """Past the 404 for a made-up id, and the 422 for a made-up image."""
    case.path_parameters = {name: ids.get(name) or value for name, value in case.path_parameters.items()}
    if isinstance(case.body, dict) and "image" in case.body:
        image = blank_picture()
        case.body = {
            **case.body,
            "image": base64.b64encode(image).decode() if "json" in case.media_type else image,
        }


def make_awkward(case, draw):
    in_json = "json" in (case.media_type or "")
    case.query, case.body = deepcopy(case.query), deepcopy(case.body) if in_json else case.body
    if places := [*leaves(case.query), *leaves(case.body if in_json else None)]:
        container, key = places[draw(st.integers(0, len(places) - 1))]
        container[key] = draw(st.sampled_from(AWKWARD[type(container[key])]))


def with_surrogates(request):
    if isinstance(request.body, bytes):
        request.body = request.body.replace(LONE.encode(), rb"\ud800")
    return request


def test_every_operation_answers_as_described(isolated_server, api, make_user, subtests):
    client = api("admin")
    schema = schemathesis.openapi.from_url(f"{isolated_server}/api/v1/openapi.json", timeout=PATIENCE_SECONDS)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 80
    with requests.Session() as http:
        http.trust_env, http.max_redirects = False, 0
        for operation in operations:
            ids = {
                each.name: real_id(each.name, client, make_user, api) for each in operation.path_parameters
            }
            with subtests.test(operation.label):
                fuzz(operation, ids, session=http, headers={"Authorization": client.headers["Authorization"]})


def fuzz(operation, ids, **transport):
    modes = schemathesis.GenerationMode
    cases = operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE)

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases, st.data())
    def call(case, data):
        send = partial(
            case.call_and_validate,
            checks=CHECKS,
            allow_redirects=False,
            timeout=PATIENCE_SECONDS,
            **transport,
        )
        send()
        make_realistic(case, ids)
        send()
        make_awkward(case, data.draw)
        send(auth=with_surrogates)

    call()
