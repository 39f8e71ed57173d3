import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from app.chart.models import Referral
from app.features.notifications import clock
from app.features.notifications.mailroom import work
from app.features.notifications.models import Email
from app.platform.storage.tables import now
from tests.app.desk import Desk
from tests.receivers import eventually
from tests.samples import PASSWORD, new_case
from tests.scripted import picture_ending

PATIENT = {"identifier": "MRN-X711", "name": "Ada Secret"}
URGENT = {"patient": PATIENT, "concern": {"suspects_malignancy": True}, "question": "A private question"}


@pytest.fixture
def admin(browser_client):
    return browser_client("admin")


@pytest.fixture
def inbox(admin, mail_server):
    inbox = mail_server()
    admin.put("/api/v1/mail-server", json=inbox.settings).raise_for_status()
    return inbox


def tick_twice(clinic, admin, *, hour):
    """In a time zone where it is that hour."""
    offset = (hour - now().hour + 12) % 24 - 12
    admin.put("/api/v1/queue/rules", json={"time_zone": f"Etc/GMT{-offset:+d}"}).raise_for_status()
    for _ in range(2):
        clock.raise_timed_alerts(clinic)
        deliver(clinic)


def deliver(clinic):
    while work(clinic):
        pass


def urgent_case(client):
    return new_case(client, URGENT, picture_ending("uncertain"))


def notices(client):
    return [(each["kind"], each["path"]) for each in client.get("/api/v1/me/notices").json()["items"]]


def test_each_step_of_a_referral_reaches_the_right_person_once(clinic, browser_client, inbox):
    sender, colleague, expert = browser_client(), browser_client(), browser_client("reviewer")
    case = urgent_case(sender)
    deliver(clinic)
    mail = inbox.take()
    assert list(mail) == [expert.user.email]
    assert f"https://clinic.example/queue/{case['id']}" in mail[expert.user.email]

    Desk(clinic, expert).do(case["id"], "verdicts", decision="new_photo", note="A private note")
    Desk(clinic, colleague).do(case["id"], "histology", diagnosis="mel")
    deliver(clinic)
    deliver(clinic)
    mail |= (later := inbox.take())
    assert list(later) == [sender.user.email]
    assert {kind for kind, _ in notices(sender)} == {"retake", "cancer"}
    assert notices(colleague) == []
    assert not re.search("X711|Secret|private|melanoma|cancer", " ".join(mail.values()), re.IGNORECASE)


def test_with_no_server_the_bell_rings_and_is_ones_own(clinic, browser_client, api, admin):
    expert, other = browser_client("reviewer"), browser_client("reviewer")
    other.put("/api/v1/me/notice-preferences", json={"channels": {"urgent": "off"}}).raise_for_status()
    case = urgent_case(api())
    Desk(clinic, api()).do(case["id"], "histology", diagnosis="mel")
    deliver(clinic)
    assert (expert.get("/notices/count").text, notices(other)) == ("1", [])
    assert notices(admin) == [("cancer", f"/cases/{case['id']}")]  # a key entered it
    (notice,) = expert.get("/api/v1/me/notices").json()["items"]
    assert other.post(f"/notices/{notice['id']}/open").status_code == 404
    assert expert.post(f"/notices/{notice['id']}/open").headers["Location"] == f"/queue/{case['id']}"
    assert expert.get("/notices/count").text == ""
    assert admin.get("/api/v1/emails").json()["items"] == []


def test_an_unmatched_cancer_is_as_loud_as_any_other(clinic, browser_client, api):
    clinician = browser_client()
    for diagnosis in ("nevus", "melanoma", "melanoma"):  # the last is the same file again
        table = {"file": ("results.csv", f"mrn,diagnosis\nA-1,{diagnosis}")}
        api().post("/api/v1/histology/import?keep_unmatched=true", files=table).raise_for_status()
    deliver(clinic)
    assert notices(clinician) == [("unmatched_cancer", "/histology/unmatched")]


def test_a_blind_reviewer_is_not_told_which_case_is_urgent(clinic, browser_client, api):
    expert = browser_client("reviewer")
    expert.put("/api/v1/queue/preferences", json={"blind": True}).raise_for_status()
    urgent_case(api())
    deliver(clinic)
    assert notices(expert) == [("urgent", "/queue")]


def test_an_overdue_urgent_case_escalates_once(clinic, browser_client, api, admin):
    expert, assignee = browser_client("reviewer"), browser_client("reviewer")
    case = urgent_case(api())
    new_case(api(), {"question": "Routine"}, picture_ending("likely_benign"))
    assignment = {"reviewer_id": str(assignee.user.id)}
    admin.put(f"/api/v1/cases/{case['id']}/assignment", json=assignment).raise_for_status()
    tick_twice(clinic, admin, hour=3)
    with clinic.db.write() as session:
        session.execute(update(Referral).values(due_at=now() - timedelta(minutes=1)))
    for _ in range(2):
        clock.raise_timed_alerts(clinic)
        deliver(clinic)
    assert notices(admin) == [("escalated", f"/queue/{case['id']}")]
    assert sorted(kind for kind, _ in notices(expert)) == ["overdue", "overdue"]
    assert sorted(kind for kind, _ in notices(assignee)) == ["assigned", "overdue", "overdue", "urgent"]


def test_the_daily_list_comes_once_to_those_with_work(clinic, browser_client, admin, inbox):
    busy, idle = browser_client(), browser_client()
    new_case(busy, image=picture_ending("suspicious"))
    tick_twice(clinic, admin, hour=9)
    assert "cases that need a plan: 1" in inbox.take()[busy.user.email]
    assert (notices(busy), notices(idle)) == ([("daily", "/home")], [])


def test_a_refused_email_is_retried_and_a_flood_is_gathered(clinic, api, admin, inbox):
    inbox.answer = "451 Try later"
    urgent_case(api())
    deliver(clinic)
    (email,) = admin.get("/api/v1/emails").json()["items"]
    assert (email["status"], email["attempts"][0]["status_code"]) == ("pending", 451)
    inbox.answer = "250 OK"
    admin.post(f"/api/v1/emails/{email['id']}/retry").raise_for_status()
    desk = Desk(clinic, api())
    for _ in range(13):
        deliver(clinic)
        desk.do(desk.case("likely_benign"), "histology", diagnosis="bcc")
    deliver(clinic)
    assert len(inbox.messages) == 10
    with clinic.db.write() as session:
        session.execute(update(Email).where(Email.next_attempt_at.is_not(None)).values(next_attempt_at=now()))
    deliver(clinic)
    assert inbox.messages[-1]["Subject"].endswith("(and 3 more)")


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_server_is_verified_and_its_password_kept_to_it(admin, mail_server, security):
    inbox = mail_server(security)

    def error_with(**changes):
        saved = admin.put("/api/v1/mail-server", json=inbox.settings | changes)
        assert "a mail secret" not in saved.text + admin.get("/admin/email").text
        return (
            admin.post("/api/v1/mail-server/test").json()["error"]
            if saved.is_success
            else saved.json()["detail"]
        )

    assert "not trusted" in error_with(certificate="")
    assert "refused the user name or password" in error_with(password="wrong")
    assert "only over TLS" in error_with(security="none")
    assert inbox.messages == []
    assert (error_with(), error_with(password=None)) == (None, None)
    assert error_with(password=None, username="other") == "Enter the password."
    assert [message["To"] for message in inbox.messages] == [admin.user.email] * 2


def test_an_invitation_and_a_reset_carry_links_that_work(clinic, admin, inbox, browser_client):
    admin.post("/admin/users", data={"email": "new@example.org", "role": "clinician"}).raise_for_status()
    deliver(clinic)
    (path,) = re.findall(r"https://clinic.example(/password/\S+)", inbox.take()["new@example.org"])
    assert admin.post(path, data={"password": PASSWORD, "password_again": PASSWORD}).status_code == 303
    stranger = browser_client()
    answers = {
        stranger.post("/login/forgotten", data={"email": email}).headers["Set-Cookie"]
        for email in ("nobody@example.org", *["NEW@example.org"] * 5)
    }
    deliver(clinic)
    assert (len(answers), len(inbox.messages)) == (1, 3)


def test_the_running_server_sends_without_being_asked(api, admin, inbox, anonymous):
    with anonymous:
        urgent_case(api())
        assert eventually(lambda: inbox.messages)[0]["To"] == admin.user.email
