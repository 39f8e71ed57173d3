import threading

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.platform.jobs.job import Chore
from app.platform.jobs.lifecycle import background_work
from app.platform.outbox.models import Webhook
from app.server import create_app
from tests.receivers import eventually


def thread_names():
    return {thread.name for thread in threading.enumerate()}


def test_a_chore_runs_and_its_failure_is_logged_without_its_text(clinic, caplog):
    def tidy(_clinic):
        raise ValueError("ada quill".title())

    with background_work(clinic, jobs=(), chores=[Chore(tidy)]):
        assert "chores" in thread_names()
        eventually(lambda: "tidy failed" in caplog.text)
    assert "ValueError" in caplog.text
    assert "Ada Quill" not in caplog.text
    assert "chores" not in thread_names()


@pytest.mark.settings(run_jobs=False)
def test_jobs_can_be_left_to_other_servers(app):
    with TestClient(app):
        assert not {"chores", "batches", "webhooks"} & thread_names()


def test_two_servers_send_each_event_once(api, app, clinic, receiver):
    admin, target = api("admin"), receiver()
    path = "/api/v1/webhooks/" + admin.post("/api/v1/webhooks", json={"url": target.url}).json()["id"]
    with TestClient(app), TestClient(create_app(clinic)):
        sent = [admin.post(f"{path}/test").json()["id"] for _ in range(20)]
        eventually(lambda: admin.get(path).json()["pending"] == 0)
    assert [headers["webhook-id"] for headers, _ in target.requests] == sent


def test_a_lease_is_renewed_while_its_work_goes_on(api, app, clinic, receiver):
    admin, target = api("admin"), receiver()
    target.answering.clear()
    path = "/api/v1/webhooks/" + admin.post("/api/v1/webhooks", json={"url": target.url}).json()["id"]

    def lease():
        with clinic.db.read() as session:
            return session.scalar(select(Webhook.leased_until))

    with TestClient(app):
        admin.post(f"{path}/test")
        first = eventually(lease)
        eventually(lambda: (lease() or first) > first)
        assert len(target.requests) == 1
        target.answering.set()
        eventually(lambda: lease() is None)
