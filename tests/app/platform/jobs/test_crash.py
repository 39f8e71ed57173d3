"""A real server is killed in mid-work and never comes back. Another takes over."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

from tests.app.features.batches.sending import files_of, new_batch
from tests.conftest import serving
from tests.receivers import eventually
from tests.samples import all_pages, picture


@contextmanager
def killed_server(settings):
    places = {"DATA_DIR": str(settings.data_dir), "DATABASE_URL": settings.database_url or ""}
    environment = os.environ | {f"LESIONWISE_{name}": value for name, value in places.items()}
    command = [sys.executable, "-c", "from app.cli import main; main()", "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            yield
        finally:
            server.kill()


def test_a_batch_and_its_webhooks_survive_kill_9(api, app, settings, receiver):
    admin, target = api("admin"), receiver()
    target.answering.clear()
    webhook = admin.post("/api/v1/webhooks", json={"url": target.url, "events": ["case.assessed"]}).json()
    in_flight = admin.post(f"/api/v1/webhooks/{webhook['id']}/test").json()["id"]

    def progress():
        return admin.get(f"/api/v1/batches/{batch['id']}").json()

    with killed_server(settings):
        eventually(lambda: target.requests)
        batch = new_batch(admin, {f"{number}.jpg": picture(number) for number in range(40)})
        eventually(lambda: progress()["assessed"])
    assert progress()["waiting"] > 0
    for engine_file in settings.data_dir.glob("jobs.db*"):
        assert not re.search(rb"\d\.jpg", engine_file.read_bytes())
        engine_file.unlink()
    target.answering.set()

    with serving(app):
        eventually(lambda: progress()["status"] == "finished")
        eventually(lambda: admin.get("/api/v1/webhooks").json()[0]["pending"] == 0)
    cases = sorted(case["id"] for case in all_pages(admin, "/api/v1/cases"))
    assert sorted(file["case"]["id"] for file in files_of(admin, batch).values()) == cases
    sent = [headers["webhook-id"] for headers, _ in target.requests]
    assert sent.count(in_flight) >= 2
    assert len(cases) == len(set(sent) - {in_flight}) == 40
