import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx2
import pytest

from app.platform.inference.gate import InferenceGate
from tests.samples import blank_picture, post_case


@pytest.fixture
def database_url():
    return None


# More wait than the 40 threads that serve pages.
@pytest.mark.settings(inference_workers=1, inference_capacity=46)
def test_waiting_uploads_leave_pages_free_and_the_excess_is_refused(clinic, api, live_server):
    let_go = threading.Event()
    clinic.gate.submit(let_go.wait)
    client = httpx2.Client(base_url=live_server, headers=api().headers, timeout=60, trust_env=False)
    with client, ThreadPoolExecutor(46) as pool:
        try:
            uploads = [pool.submit(post_case, client, image=blank_picture()) for _ in range(46)]
            refused = next(as_completed(uploads)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
            assert client.get("/api/v1/cases").json()["items"] == []
        finally:
            let_go.set()
        assert sorted(upload.result().status_code for upload in uploads) == [201] * 45 + [503]
        assert post_case(client).status_code == 201


def test_background_work_waits_for_uploads_but_not_for_ever():
    gate, finish = InferenceGate(workers=1, capacity=1), threading.Event()
    upload = gate.submit(finish.wait)
    gate.wait_until_idle(at_most=0.01)
    assert not upload.done()
    threading.Timer(0.1, finish.set).start()
    gate.wait_until_idle(at_most=60)
    assert upload.done()
    gate.close()
