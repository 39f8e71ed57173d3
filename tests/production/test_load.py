import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.production.servers import metric, start_upload, upload, uploading, whole_cases
from tests.receivers import eventually
from tests.samples import picture, post_case

MEGABYTE = 2**20


@pytest.fixture
def database_url():
    return None


def test_32_uploaders_on_sqlite_are_all_served(start_server, clinic, key):
    server = start_server()
    with uploading(server, key, uploaders=32, each=3) as load, server.client(key) as reader:
        while len(load.answers) < 64:
            assert reader.get("/api/v1/cases", params={"limit": 1}).status_code == 200
    assert len(load.saved) == 96
    assert whole_cases(clinic) == sorted(load.saved)
    assert server.stop() == 0
    assert {json.loads(line)["level"] for line in server.log} == {"info"}


def test_beyond_capacity_an_upload_is_refused_before_its_body_is_sent(start_server, key):
    server = start_server(inference_capacity=3, upload_megabytes=64)

    def hold(*sizes):
        connections = [start_upload(server, key, declares=size) for size in sizes]
        eventually(lambda: metric(server, "lesionwise_uploads_in_flight") == len(sizes))
        return connections

    def let_go(connections):
        for connection in connections:
            connection.close()
        eventually(lambda: metric(server, "lesionwise_upload_bytes_in_flight") == 0)

    def assert_refused(size):
        connection = start_upload(server, key, declares=size)
        response = connection.getresponse()
        assert (response.status, response.headers["Retry-After"]) == (503, "2")
        assert json.load(response)["code"] == "busy"
        connection.close()

    with server.client(key) as client:
        by_count = hold(1000, 1000, 1000)
        assert_refused(1000)
        assert client.post("/api/v1/cases/search", json={}).status_code == 200
        let_go(by_count)

        by_bytes = hold(50 * MEGABYTE)
        assert_refused(20 * MEGABYTE)
        undeclared = iter(
            [b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n']
            + [b"x" * MEGABYTE] * 20
        )
        headers = {"Content-Type": "multipart/form-data; boundary=b"}
        assert client.post("/api/v1/cases", content=undeclared, headers=headers).json()["code"] == "busy"
        assert upload(client, "small enough").status_code == 201
        let_go(by_bytes)


def test_a_flood_of_large_uploads_takes_little_memory(start_server, key):
    server, image = start_server(upload_megabytes=64), picture().ljust(20 * MEGABYTE, b"\0")

    def peak():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    with server.client(key) as client, ThreadPoolExecutor(32) as pool:
        assert upload(client, "warming up").status_code == 201
        before = peak()
        statuses = set(pool.map(lambda _: post_case(client, image=image).status_code, range(32)))
    assert statuses == {201, 503}
    assert peak() - before < 32 * len(image) / 3
