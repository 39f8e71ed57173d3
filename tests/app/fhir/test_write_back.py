import base64
import io
from uuid import UUID, uuid4

import pytest
from fastapi.responses import JSONResponse
from pypdf import PdfReader

from app.fhir.write_back.job import write_next
from tests import node
from tests.app.fhir.checks import valid_resource
from tests.app.visiting import Visiting
from tests.ehr import MRN, ehr  # noqa: F401
from tests.receivers import eventually

pytestmark = node.needs_node
SQLITE_ONLY = pytest.mark.parametrize("database_url", [None])


class Medplum:
    """`lost` requests are carried out but answered with 504, and `refused` ones get their status."""

    def __init__(self):
        self.store, self.lost, self.refused = str(uuid4()), set(), {}
        self.takes = ["DocumentReference", "DiagnosticReport"]

    def __call__(self, request, path, body):
        asked = f"{request.method} {path.partition('/')[0]}"
        if path == "metadata":
            offered = [{"type": kind, "interaction": [{"code": "create"}]} for kind in self.takes]
            return {"resourceType": "CapabilityStatement", "rest": [{"resource": offered}]}
        if asked in self.refused:
            return JSONResponse({}, self.refused[asked])
        status, answer = self.ask(request.method, f"{path}?{request.url.query}", body, dict(request.headers))
        return JSONResponse(answer, 504 if asked in self.lost else status)

    def ask(self, method, url, body=None, headers=()):
        question = {"store": self.store, "method": method, "url": url, "body": body, "headers": dict(headers)}
        return node.ask(question, "server.mjs")

    def held(self, kind):
        """Oldest first."""
        entries = self.ask("GET", kind)[1].get("entry", [])
        return [valid_resource(entry["resource"]) for entry in entries]


@pytest.fixture
def server(api, anonymous, ehr):  # noqa: F811
    admin, server = api("admin"), Medplum()
    admin.put("/api/v1/identifier-systems", json={"systems": [MRN]})
    ehr.register(admin, writes_back=True, authentication="key")
    ehr.fhir, ehr.client_keys = server, anonymous.get(f"/.well-known/ehrs/{ehr.id}/jwks.json").json()
    for patient in ehr.patients.values():
        server.ask("PUT", f"Patient/{patient['id']}", patient)
    server.ehr, server.admin = ehr, admin
    return server


@pytest.fixture
def send(clinic, server):
    """Tries all that is undelivered, and gives the newest visit's error, if any."""

    def sent():
        path = f"/api/v1/ehrs/{server.ehr.id}/write-backs"
        assert server.admin.post(f"{path}/retry").is_success
        while write_next(clinic, UUID(server.ehr.id)):
            pass
        return server.admin.get(path).json()["items"][0]["attempts"][-1]["error"]

    return sent


def signed_visit(client, identifier="7", **patient):
    visit = Visiting(client, identifier, **patient)
    visit.plan(visit.lesion("suspicious"), "excise")
    assert visit.sign().is_success
    return visit


def states(resources):
    return [(each["subject"]["reference"], each["status"]) for each in resources]


def test_a_launched_visit_arrives_once_whatever_answer_is_lost_and_an_amendment_replaces_it(
    api, anonymous, make_user, server, send
):
    server.ehr.link(server.admin, make_user())
    visit_id = server.ehr.launch(anonymous, encounter="e1").headers["Location"].rpartition("/")[2]
    visit = signed_visit(api())
    assert visit.id == visit_id
    server.lost = {"POST DocumentReference", "POST DiagnosticReport"}
    for cause in ("letter", "report"):
        assert send() == f"Sending the {cause}: Answered 504."
    assert "has not reached Hospital EHR" in anonymous.get(f"/visits/{visit.id}").text
    assert "Answered 504" in server.admin.get(f"/admin/ehrs/{server.ehr.id}").text
    assert send() is None
    [document], [report] = server.held("DocumentReference"), server.held("DiagnosticReport")
    assert states([document, report]) == [("Patient/ann", "current"), ("Patient/ann", "final")]
    assert document["context"]["encounter"] == [report["encounter"]] == [{"reference": "Encounter/e1"}]
    pdf = PdfReader(io.BytesIO(base64.b64decode(document["content"][0]["attachment"]["data"])))
    assert "Ann Doe" in pdf.pages[0].extract_text() and "Draft" not in pdf.pages[0].extract_text()
    assert "letter is in Hospital EHR" in anonymous.get(f"/visits/{visit.id}").text

    visit.sign(note="Allergic to lidocaine.")
    server.lost = {"PUT DocumentReference"}
    assert send()
    assert send() is None
    [old, new], [report] = server.held("DocumentReference"), server.held("DiagnosticReport")
    assert (old["status"], new["status"], new["docStatus"]) == ("superseded", "current", "amended")
    assert new["relatesTo"] == [
        {"code": "replaces", "target": {"reference": f"DocumentReference/{old['id']}"}}
    ]
    assert report["status"] == "amended" and "lidocaine" in report["conclusion"]


@SQLITE_ONLY
def test_a_letter_goes_only_to_a_chart_that_matches_and_leaves_one_that_was_wrong(api, server, send):
    signed_visit(api(), "8", birth_date="2001-01-01")
    assert "no single patient" in send()
    server.ask(
        "PUT",
        "Patient/cy",
        {"resourceType": "Patient", "id": "cy", "identifier": [{"system": MRN, "value": "9"}]},
    )
    visit = signed_visit(api())
    assert send() is None

    def move_to(number):
        assert visit.client.put(f"{visit.path}/patient", json={"patient": {"identifier": number}}).is_success
        assert visit.sign(accept_gaps=True).is_success
        return send()

    assert "no single patient" in move_to("not there")
    assert states(server.held("DocumentReference")) == [("Patient/ann", "entered-in-error")]
    assert move_to("9") is None
    for kind, status in (("DocumentReference", "current"), ("DiagnosticReport", "amended")):
        assert states(server.held(kind)) == [("Patient/ann", "entered-in-error"), ("Patient/cy", status)]


@SQLITE_ONLY
def test_a_letter_that_has_been_overtaken_waits_for_a_new_signature(api, server, send):
    server.takes = ["DocumentReference"]
    visit = signed_visit(api())
    visit.client.post(f"/api/v1/cases/{visit.read()['cases'][0]['id']}/histology", json={"diagnosis": "mel"})
    assert "Sign it again" in send()
    assert server.held("DocumentReference") == []
    visit.sign(accept_gaps=True)
    assert send() is None
    assert (len(server.held("DocumentReference")), server.held("DiagnosticReport")) == (1, [])


@SQLITE_ONLY
def test_where_nothing_can_be_looked_up_a_person_decides_whether_to_send_again(browser_client, server, send):
    server.refused = {"GET DocumentReference": 403, "POST DocumentReference": 502}
    visit = signed_visit(doctor := browser_client())
    assert "Answered 502" in send()
    del server.refused["POST DocumentReference"]
    assert "may have arrived" in send()
    doctor.post(f"/visits/{visit.id}/ehr/retry")
    assert send() is None
    assert len(server.held("DocumentReference")) == 1


@SQLITE_ONLY
def test_a_running_server_sends_it_and_sends_nothing_once_that_is_turned_off(api, server, live_server):
    path = f"/api/v1/ehrs/{server.ehr.id}/write-backs"
    signed_visit(api())
    eventually(lambda: server.admin.get(path).json()["items"][0]["status"] == "delivered")
    server.ehr.register(server.admin, authentication="key")
    signed_visit(api(), "8")
    assert len(server.admin.get(path).json()["items"]) == 1
