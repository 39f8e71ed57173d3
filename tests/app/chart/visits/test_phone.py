import logging

import pytest
from sqlalchemy import update

from app.access.accounts.models import Account
from app.chart.models import PhoneLink
from app.chart.visits.phone import MOST_UPLOADS, is_reachable
from app.platform.storage.tables import now
from tests.app.visiting import Visiting
from tests.scripted import picture_ending


@pytest.fixture
def phone(visit, anonymous):
    link = visit.client.post(f"{visit.path}/phone-link").json()
    anonymous.headers["Phone-Token"] = link["url"].partition("/phone#")[2]
    return anonymous


def send(phone, outcome="suspicious"):
    return phone.post("/api/v1/phone/photos", files={"image": picture_ending(outcome)})


def test_a_phone_adds_photos_and_learns_nothing(visit, phone, caplog):
    caplog.set_level(logging.INFO)
    assert visit.read()["phone_link"]["connected"] is False
    connected = phone.post("/api/v1/phone").json()
    assert connected.keys() == {"code", "seconds_left"} and connected["code"] == visit.read()["code"]
    assert send(phone).json() == {"retake_reasons": []}
    assert send(phone, "retake").json()["retake_reasons"]
    shown = visit.read()
    assert [photo["check"] for photo in shown["tray"]] == ["suspicious", "retake"] and shown["phone_link"][
        "connected"
    ]
    token = phone.headers["Phone-Token"]
    assert phone.get(visit.path, headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert "/api/v1/phone/photos" in caplog.text and token not in caplog.text


def in_database(statement):
    def run(visit, clinic):
        with clinic.db.write() as session:
            session.execute(statement)

    return run


ENDINGS = {
    "time": in_database(update(PhoneLink).values(expires_at=now())),
    "disabled account": in_database(update(Account).values(disabled_at=now())),
    "disconnection": lambda visit, _: visit.client.delete(f"{visit.path}/phone-link"),
    "new code": lambda visit, _: visit.client.post(f"{visit.path}/phone-link"),
    "signature": lambda visit, _: visit.sign(note="Nothing found."),
    "next patient": lambda visit, _: Visiting(visit.client, "B-2"),
    "move": lambda visit, _: visit.client.put(
        f"{visit.path}/patient", json={"patient": {"identifier": "B-2"}}
    ),
}


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_link_ends(visit, phone, clinic, ending):
    ENDINGS[ending](visit, clinic)
    assert (send(phone).status_code, phone.post("/api/v1/phone").json()["code"]) == (403, "link_ended")


def test_a_link_takes_only_so_many_uploads(visit, phone, clinic):
    in_database(update(PhoneLink).values(uploads=MOST_UPLOADS - 1))(visit, clinic)
    assert phone.post("/api/v1/phone/photos", files={"image": b"no photo"}).status_code == 422
    assert send(phone).status_code == 429


def test_a_refusal_says_nothing_of_the_patient(visit, phone):
    visit.client.patch(f"/api/v1/patients/{visit.patient_id}", json={"consents_to_photography": False})
    refused = send(phone)
    assert refused.status_code == 409 and "photography" not in refused.text


def test_an_address_that_only_this_computer_knows_is_not_reachable():
    own = ["localhost:8000", "app.localhost", "127.0.0.1:8000", "[::1]", "0.0.0.0"]
    assert [
        host for host in [*own, "192.0.2.7", "skin.example"] if not is_reachable(f"http://{host}/phone")
    ] == own
