"""A day's work on a real server, watched from outside the process."""

import io
import json
import re
import socket

import pytest
from PIL import Image
from sqlalchemy import text

from app.http.cookies import CSRF_COOKIE, CSRF_HEADER
from tests.buckets import program
from tests.ml.photos.samples import dicom
from tests.receivers import eventually
from tests.samples import REFERRED, encoded, picture, post_case

SECRET = "Roe1961"


def work(client):
    """SECRET goes wherever a user can put it, in good requests and bad. Returns every response."""
    photo = Image.open(io.BytesIO(picture()))
    entered = {"patient": {"identifier": SECRET}, "external_id": SECRET, "question": SECRET} | REFERRED
    responses = []
    client.event_hooks["response"].append(responses.append)
    client.cookies[CSRF_COOKIE] = client.headers[CSRF_HEADER] = "token"

    def upload(image, case):
        return client.post("/api/v1/cases", files={"image": (f"{SECRET}.jpg", image)}, data={"case": case})

    scan = dicom(photo, PatientID=SECRET, PatientName=SECRET, Manufacturer=SECRET)
    for image in scan, encoded(photo, "PNG"), encoded(photo, "WEBP"), picture():
        case_id = upload(image, json.dumps(entered)).json()["id"]
    upload(scan[:-9999], "")
    upload(picture(), f'{{"patient": {{"age": "{SECRET}"}}}}')
    upload(picture(), SECRET)
    client.post(
        "/api/v1/cases", content=SECRET, headers={"Content-Type": f"multipart/form-data; boundary={SECRET}"}
    )
    case = f"/api/v1/cases/{case_id}"
    assert client.post(f"{case}/verdicts", json={"decision": "biopsy", "note": SECRET}).is_success
    for path in (
        f"{case}/image",
        f"{case}/report.pdf",
        f"/cases/{case_id}",
        "/home",
        "/admin/dashboard",
        "/api/docs",
    ):
        assert client.get(path).is_success, path
    assert client.get("/fhir/Patient", params={"identifier": SECRET}).is_success
    for path in (
        f"{case}/heat-map",
        f"/{SECRET}",
        f"/cases/{SECRET}",
        f"/static/{SECRET}",
        f"/password/{SECRET}",
    ):
        client.get(path)
    client.post("/login", data={"email": f"{SECRET}@example.org", "password": SECRET})
    table = (f"{SECRET}.csv", f"image_id,patient_id\n{SECRET},{SECRET}\n")
    files = [
        ("files", (f"{SECRET}.jpg", picture())),
        ("files", (f"{SECRET}.png", SECRET)),
        ("metadata", table),
    ]
    batch = client.post("/api/v1/batches", files=files[::2]).headers["Location"]
    client.post("/api/v1/batches", files=files)
    eventually(lambda: client.get(batch).json()["status"] == "finished")
    return responses


def test_the_log_is_json_with_request_ids_and_no_patient_data(start_server, clinic, key):
    server = start_server()
    with server.client(key) as client:
        responses = work(client)
        with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
            connection.sendall(f"GET /{SECRET} {SECRET}\r\n\r\n".encode())
            assert b"400" in connection.recv(100)
        with clinic.db.write() as session:  # so that the database's own error quotes the row
            session.execute(text("DELETE FROM cases"))
            session.execute(text("CREATE UNIQUE INDEX breaks_uploads ON cases (external_id)"))
        _, failed = [post_case(client, {"external_id": SECRET}) for _ in range(2)]
    assert (failed.status_code, server.stop()) == (500, 0)

    assert SECRET.lower() not in "".join([*server.log, server.process.stdout.read()]).lower()
    assert key not in "".join(server.log)
    entries = [json.loads(line) for line in server.log]
    logged = {entry["request_id"]: entry["status"] for entry in entries if "status" in entry}
    assert logged == {response.headers["X-Request-Id"]: response.status_code for response in responses}
    assert any(
        entry.get("request_id") == failed.headers["X-Request-Id"] and "IntegrityError" in entry["message"]
        for entry in entries
    )


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_serving_opens_no_connection_that_an_admin_did_not_ask_for(start_server, key, receiver, tmp_path):
    """strace sees native libraries too, and makes each attempt fail, so that none could leave the machine."""
    trace = tmp_path / "trace"
    watch = [
        "--trace=connect,sendto,sendmsg,sendmmsg",
        "--inject=connect:error=ENETUNREACH",
        "--string-limit=0",
    ]
    server = start_server(under=[program("strace"), "--follow-forks", "--seccomp-bpf", *watch, "-o", trace])
    target = receiver()
    with server.client(key) as client:
        work(client)
        # One that the admin does ask for shows that the watch works.
        hook = client.post("/api/v1/webhooks", json={"url": target.url}).json()
        client.post(f"/api/v1/webhooks/{hook['id']}/test")
        eventually(lambda: "sin_port" in trace.read_text())
    server.stop()
    addresses = set(re.findall(r"\{sa_family=AF_INET6?, ([^}]*)\}", trace.read_text()))
    assert addresses == {f'sin_port=htons({target.server_port}), sin_addr=inet_addr("127.0.0.1")'}
