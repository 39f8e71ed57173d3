import json
import re
from datetime import timedelta
from uuid import UUID

import pytest
from sqlalchemy import delete, update
from standardwebhooks import Webhook, WebhookVerificationError

from app.chart import changes
from app.chart.models import Patient
from app.features.webhooks.delivering import MAX_WEBHOOKS, deliver_next, prune_deliveries
from app.platform.outbox.models import Delivery
from app.platform.outbox.retrying import RETRY_AFTER
from app.platform.storage.tables import now
from tests.receivers import eventually
from tests.samples import REFERRED, all_pages, new_case, picture, post_case


@pytest.fixture
def admin(api):
    return api("admin")


@pytest.fixture
def subscribe(admin, clinic, receiver):
    """A receiver with a webhook. `drain()` does the background job's work."""

    def subscribed(status=204, **options):
        target = receiver(status)
        created = admin.post("/api/v1/webhooks", json={"url": target.url, **options}).json()
        target.path, target.secret = f"/api/v1/webhooks/{created['id']}", created["secret"]
        target.log = lambda: all_pages(admin, f"{target.path}/deliveries", limit=2)
        target.drain = lambda: list(iter(lambda: deliver_next(clinic, UUID(created["id"])), False))
        target.events = lambda: [Webhook(target.secret).verify(body, sent) for sent, body in target.requests]
        return target

    return subscribed


def set_deliveries(clinic, **values):
    with clinic.db.write() as session:
        session.execute(update(Delivery).values(**values))


def test_a_cases_life_is_announced_signed_and_with_ids_only(admin, subscribe):
    target, reviews = subscribe(), subscribe(events=["case.reviewed"])
    case = new_case(admin, {"patient": {"identifier": "Ada Quill"}, "external_id": "visit-1", **REFERRED})
    admin.post(f"/api/v1/cases/{case['id']}/claim").raise_for_status()
    admin.post(f"/api/v1/cases/{case['id']}/verdicts", json={"decision": "biopsy"}).raise_for_status()
    referral = admin.get(f"/api/v1/cases/{case['id']}").json()["referral"]
    target.drain(), reviews.drain()
    assert [(event["type"], event["data"]) for event in target.events()] == [
        ("case.assessed", {"case_id": case["id"], "assessment_id": case["assessment_id"]}),
        ("case.referred", {"case_id": case["id"], "referral_id": referral["id"]}),
        ("case.reviewed", {"case_id": case["id"], "verdict_id": referral["verdicts"][0]["id"]}),
        ("case.changed", {"case_id": case["id"]}),
    ]
    assert [set(event) for event in reviews.events()] == [{"type", "timestamp", "data"}]
    assert [delivery["status"] for delivery in target.log()] == ["delivered"] * 4
    headers, body = target.requests[0]
    with pytest.raises(WebhookVerificationError):
        Webhook(reviews.secret).verify(body, headers)


def test_a_follow_up_that_meets_a_recall_is_announced_as_itself(admin, subscribe):
    first = new_case(admin, {"patient": {"identifier": "A-17"}})
    plan = {"action": "monitor", "recall_on": str(now().date() + timedelta(days=1))}
    admin.post(f"/api/v1/cases/{first['id']}/plans", json=plan).raise_for_status()
    target = subscribe(events=["case.assessed"])
    second = new_case(admin, {"lesion": {"id": first["lesion"]["id"]}}, picture(1))
    assert [delivery["data"]["case_id"] for delivery in target.log()] == [second["id"]]


def test_a_change_that_is_rolled_back_announces_nothing(admin, subscribe, monkeypatch):
    target, announce = subscribe(), changes.publish

    def announce_and_fail(session, events):
        announce(session, events)
        session.flush()
        raise RuntimeError

    monkeypatch.setattr(changes, "publish", announce_and_fail)
    assert post_case(admin).status_code == 500
    assert target.log() == []


def test_it_backs_off_gives_up_and_can_be_redelivered(admin, clinic, subscribe):
    target = subscribe(500)
    sent = admin.post(f"{target.path}/test").json()
    for wait in RETRY_AFTER:
        before = now()
        assert len(target.drain()) == 1
        with clinic.db.read() as session:
            assert session.get(Delivery, UUID(sent["id"])).next_attempt_at >= before + wait
        set_deliveries(clinic, next_attempt_at=now())
    target.drain()
    [failed] = target.log()
    assert (failed["status"], failed["attempts"][0]["error"]) == ("failed", "Answered 500.")
    assert admin.get(target.path).json()["failed"] == 1
    target.status = 200
    assert admin.post(f"{target.path}/redeliver").json()["pending"] == 1
    target.drain()
    admin.post(f"{target.path}/deliveries/{sent['id']}/redeliver").raise_for_status()
    target.drain()
    assert [attempt["status_code"] for attempt in target.log()[0]["attempts"]] == [500] * 12 + [200] * 2
    assert {(headers["webhook-id"], json.loads(body)["timestamp"]) for headers, body in target.requests} == {
        (sent["id"], sent["created_at"])
    }


def test_a_paused_webhook_keeps_its_events_however_old(admin, clinic, subscribe):
    target = subscribe()
    admin.patch(target.path, json={"paused": True})
    admin.post(f"{target.path}/test")
    set_deliveries(clinic, created_at=now() - timedelta(days=31))
    prune_deliveries(clinic)
    assert target.drain() == []
    admin.patch(target.path, json={"paused": False})
    assert len(target.drain()) == 1
    prune_deliveries(clinic)
    assert target.log() == []


def test_both_secrets_verify_after_a_replacement(admin, subscribe):
    target = subscribe()
    secret = admin.post(f"{target.path}/secret").json()["secret"]
    admin.post(f"{target.path}/test")
    target.drain()
    [(headers, body)] = target.requests
    assert secret != target.secret
    assert [Webhook(secret).verify(body, headers)] == target.events()
    assert "whsec_" not in admin.get("/api/v1/webhooks").text + admin.get(target.path).text


def test_deliveries_go_with_their_patient(admin, clinic, subscribe):
    target = subscribe()
    new_case(admin, {"patient": {"identifier": "A-17"}})
    assert target.log()
    with clinic.db.write() as session:
        session.execute(delete(Patient))
    assert target.log() == []


def test_silent_targets_hold_up_no_other(admin, subscribe, live_server, monkeypatch):
    monkeypatch.setattr("app.platform.outbound.sending.TIMEOUT_SECONDS", 600)
    *silent, healthy = [subscribe(events=["case.assessed"]) for _ in range(MAX_WEBHOOKS)]
    assert admin.post("/api/v1/webhooks", json={"url": healthy.url}).json()["code"] == "too_many_webhooks"
    for target in silent:
        target.answering.clear()
    new_case(admin)
    eventually(lambda: all(target.requests for target in silent))
    new_case(admin)
    eventually(lambda: len(healthy.requests) == 2)
    assert {len(target.requests) for target in silent} == {1}
    for target in silent:
        target.answering.set()
    eventually(lambda: all(len(target.requests) == 2 for target in silent))


def test_only_an_admin_sets_targets(api, admin, subscribe):
    target = subscribe()
    assert api("reviewer").post("/api/v1/webhooks", json={"url": target.url}).status_code == 403
    assert admin.delete(target.path).status_code == 204
    assert admin.get(target.path).status_code == 404


def test_the_pages_need_an_event_replace_the_secret_and_delete(browser_client, subscribe):
    browser, target = browser_client("admin"), subscribe()
    path = target.path.replace("/api/v1", "/admin")
    assert "at least one event" in browser.post(path, data={"url": target.url}).text
    assert "whsec_" in browser.post(f"{path}/secret").text
    assert "whsec_" not in browser.get(path).text
    assert browser.post(f"{path}/redeliver").status_code == browser.post(f"{path}/delete").status_code == 303
    assert browser.get(path).status_code == 404


def test_an_open_log_refreshes_when_the_next_attempt_is_due(browser_client, clinic):
    admin = browser_client("admin")
    hook = admin.post("/api/v1/webhooks", json={"url": "https://ehr.example.org/hook"}).json()
    admin.post(f"/api/v1/webhooks/{hook['id']}/test")
    with clinic.db.write() as session:
        session.execute(update(Delivery).values(next_attempt_at=now() + timedelta(minutes=5)))
    page = admin.get(f"/admin/webhooks/{hook['id']}").text
    assert "Retrying" in page and re.search(r'hx-trigger="every (2\d\d|300)s"', page)
