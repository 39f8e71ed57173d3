from contextlib import closing
from http.client import HTTPConnection

import pytest

from app.http import body_limit
from ml.photos.limits import MAX_BYTES
from tests.receivers import eventually
from tests.samples import post_case


@pytest.fixture
def database_url():
    return None


@pytest.mark.parametrize(("signed_in", "length", "status"), [(False, 10**6, 401), (True, 2 * MAX_BYTES, 413)])
def test_a_refusal_comes_before_any_of_the_body_is_sent(live_server, api, signed_in, length, status):
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": str(length)}
    if signed_in:
        headers["Authorization"] = api().headers["Authorization"]
    connection = HTTPConnection(live_server.removeprefix("http://"), timeout=20)
    connection.request("POST", "/api/v1/cases", headers=headers)
    response = connection.getresponse()
    assert (response.status, response.headers["Content-Type"]) == (status, "application/problem+json")
    connection.close()


def test_a_body_of_undeclared_length_is_limited_too(api):
    response = api().post("/api/v1/cases/search", content=iter([b" " * 2**19] * 3))
    assert "Content-Length" not in response.request.headers
    assert response.json()["code"] == "too_large"


def test_an_image_may_fill_the_limit_but_not_pass_it(api, picture):
    assert post_case(api(), image=picture().ljust(MAX_BYTES, b"\0")).status_code == 201
    problem = post_case(api(), image=picture().ljust(MAX_BYTES + 1, b"\0")).json()
    assert (problem["status"], "50 MB" in problem["detail"]) == (413, True)


@pytest.mark.settings(inference_capacity=1)
def test_a_stalled_upload_gives_up_its_place(live_server, api, monkeypatch):
    client = api()
    headers = {
        "Authorization": client.headers["Authorization"],
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": "1000",
    }
    with (
        monkeypatch.context() as patch,
        closing(HTTPConnection(live_server.removeprefix("http://"))) as stalled,
    ):
        patch.setattr(body_limit, "_STALL_SECONDS", 0.05)
        stalled.request("POST", "/api/v1/cases", headers=headers)
        assert stalled.getresponse().status == 408
        eventually(lambda: post_case(client).status_code == 201)
