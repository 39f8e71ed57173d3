import logging

from sqlalchemy import text

from app.http.permissions import PUBLIC
from app.http.routing import api_router
from tests.samples import new_case


def test_logs_hold_no_address_and_no_exception_text(app, api, clinic, caplog):
    caplog.set_level(logging.INFO, "lesionwise")
    router = api_router("Faults")

    @router.get("/faults/{name}", dependencies=[PUBLIC])
    def fail(name: str):
        raise ValueError(name)

    app.include_router(router)
    client, name = api(), "Roe"
    response = client.get(f"/api/v1/faults/{name}", params={"patient": name})
    assert (response.status_code, response.json()["code"]) == (500, "internal_error")
    assert "ValueError" in caplog.text
    assert "GET /api/v1/faults/{name} 500" in caplog.text

    new_case(client, {"patient": {"identifier": name}})
    with clinic.db.write() as session:
        session.execute(text("ALTER TABLE patients RENAME TO gone"))
    assert client.post("/api/v1/cases/search", json={"patient_identifier": name}).status_code >= 500
    assert name not in caplog.text + response.text


def test_routing_and_parsing_errors_are_problems_too(api):
    client = api()
    wrong_method = client.put("/api/v1/queue")
    broken_json = client.post(
        "/api/v1/cases/search", content="{", headers={"Content-Type": "application/json"}
    )
    no_image = client.post("/api/v1/cases", files={"case": (None, "{}")})
    assert client.get("/api/v1/nothing").json()["code"] == "not_found"
    assert (wrong_method.json()["code"], "GET" in wrong_method.headers["Allow"]) == (
        "method_not_allowed",
        True,
    )
    assert broken_json.json()["errors"][0]["field"] == "body"
    assert no_image.json()["errors"][0]["field"] == "image"


def test_every_answer_has_protective_headers(anonymous):
    for path, status in (("/health/ready", 200), ("/api/v1/cases", 401)):
        response = anonymous.get(path)
        assert (response.status_code, response.headers["Cache-Control"]) == (status, "no-store")
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
