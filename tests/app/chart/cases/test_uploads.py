import base64
import json

import pytest
from sqlalchemy import func, select

from app.chart.models import Case
from ml.photos.limits import MAX_BYTES
from tests.samples import blank_picture, new_case, picture, post_case

CASE = {"patient": {"identifier": "A-17", "age": 67}, "findings": {"vessels": True}}


@pytest.fixture
def database_url():
    return None


def as_json(image=None, **rest):
    return {"image": base64.b64encode(image or picture()).decode(), **rest}


def test_json_and_multipart_are_the_same_request(api):
    client, key = api(), {"Idempotency-Key": "1"}
    first = post_case(client, CASE, headers=key).json()
    for text in (
        base64.b64encode(picture()).decode(),
        base64.encodebytes(picture()).decode(),
        base64.urlsafe_b64encode(picture()).decode().rstrip("="),
        f"data:image/jpeg;base64,{base64.b64encode(picture()).decode()}",
    ):
        response = client.post("/api/v1/cases", json={"image": text, "case": CASE}, headers=key)
        assert (response.status_code, response.json()) == (201, first)


def test_a_context_image_and_a_retake_may_come_either_way(api):
    client, context = api(), picture(1)
    in_json = as_json(blank_picture(), context_image=as_json(context)["image"])
    for sent in ({"json": in_json}, {"files": {"image": blank_picture(), "context_image": context}}):
        case = client.post("/api/v1/cases", **sent).json()
        retaken = client.post(f"/api/v1/cases/{case['id']}/retake", json=as_json()).json()
        assert [image["kind"] for image in retaken["images"]] == ["dermoscopic", "context", "dermoscopic"]


def test_base64_may_hold_the_largest_image_even_with_escapes(api):
    largest = picture() + (bytes(range(256)) * (MAX_BYTES // 256))[len(picture()) :]
    body = json.dumps({"image": base64.encodebytes(largest).decode()}).replace("+", "\\u002B")
    response = api().post("/api/v1/cases", content=body, headers={"Content-Type": "application/json"})
    assert response.json()["images"][0]["size_bytes"] == MAX_BYTES
    assert api().post("/api/v1/cases", json=as_json(largest + b"\0")).status_code == 413


def test_a_bad_request_is_refused_by_field(api):
    client, raw = api(), {"headers": {"Content-Type": "application/json"}}
    for sent, status, field in [
        ({"json": as_json(case={"findings": {"vesels": True}})}, 422, "findings.vesels"),
        ({"json": as_json(findings={"vessels": True})}, 422, "findings"),
        ({"json": {"image": "not base64!"}}, 422, "image"),
        ({"json": {"case": {}}}, 422, "image"),
        ({"json": []}, 422, "body"),
        ({"content": b'{"image": "\\ud800"}', **raw}, 422, "body"),
        ({"content": b"[" * 5000, **raw}, 422, "body"),
        ({"json": [0] * 100_000}, 413, None),
        ({"files": {"image": picture()}, "data": {"findings": "{}"}}, 422, "findings"),
        ({"files": [("image", picture()), ("image", picture(1))]}, 422, "image"),
        ({"files": {"case": b"{}"}}, 422, "image"),
        ({"files": {"image": (None, b"text")}}, 422, "image"),
        ({"content": picture(), "headers": {"Content-Type": "image/jpeg"}}, 415, None),
    ]:
        problem = client.post("/api/v1/cases", **sent).json()
        assert (problem["status"], [error["field"] for error in problem["errors"]]) == (
            status,
            [field] if field else [],
        )
    assert client.get("/api/v1/cases").json()["items"] == []


def test_assessing_gives_the_cases_result_and_stores_nothing(api, clinic):
    assessed = api(read_only=True).post("/api/v1/assess", json=as_json(case=CASE)).json()
    with clinic.db.read() as session:
        assert session.scalar(select(func.count()).select_from(Case)) == 0
    assert not [file for file in (clinic.settings.data_dir / "images").rglob("*") if file.is_file()]
    assert assessed == new_case(api(), CASE)["assessment"]
