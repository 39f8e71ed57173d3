import shutil
import signal
from datetime import timedelta

import httpx2
import pytest

from app.features.backup.sweep import sweep_orphans
from ml.serving.bundle import SHIPPED_BUNDLE
from tests.production.servers import metric, start_upload, stored_files, upload, uploading, whole_cases
from tests.receivers import eventually
from tests.samples import picture

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_kill_9_under_load_loses_no_acknowledged_case_and_a_retry_doubles_none(start_server, clinic, key):
    server, sent = start_server(), set()
    for _ in range(2):
        clinic.db.close()  # so that SQLite is left with no connection, and has to recover its log
        with uploading(server, key, uploaders=6) as load:
            load.wait_for(8)
            server.kill()
        server = start_server()
        assert server.url
        assert load.saved <= set(whole_cases(clinic))
        assert None in load.answers.values()
        sent |= load.answers.keys()

    with server.client(key) as client:
        assert {upload(client, name).status_code for name in sent} == {201}
    sweep_orphans(clinic, grace=timedelta(0))
    assert whole_cases(clinic) == sorted(sent)
    assert len(stored_files(clinic)) == len(sent)


@on_sqlite
def test_a_server_told_to_stop_finishes_the_upload_it_has_begun(start_server, key):
    server = start_server()
    body = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n%b\r\n--b--' % picture()
    begun = start_upload(server, key, declares=len(body))
    eventually(lambda: metric(server, "lesionwise_uploads_in_flight") == 1)
    with server.client() as client:
        server.send(signal.SIGTERM)
        eventually(lambda: refuses_connections(client))
    begun.send(body)
    assert begun.getresponse().status == 201
    begun.close()
    assert server.wait() == 0


def refuses_connections(client):
    try:
        client.get("/health/live")
    except httpx2.TransportError:
        return True


@on_sqlite
def test_a_server_with_a_corrupt_bundle_refuses_to_start_and_says_why(start_server, tmp_path):
    bundle = shutil.copytree(SHIPPED_BUNDLE, tmp_path / "bundle")
    weights = max(bundle.iterdir(), key=lambda file: file.stat().st_size)
    damaged = bytearray(weights.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    weights.write_bytes(damaged)
    server = start_server(bundle_dir=bundle)
    assert server.wait() == 1
    [message] = server.log
    assert "The model bundle cannot be used" in message and weights.name in message
