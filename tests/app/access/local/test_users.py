from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import select

from app.access.audit.models import AuditEvent
from app.access.local import password_links
from app.access.local.logins import sign_in
from tests.samples import PASSWORD


def test_a_new_role_holds_at_once_and_each_change_is_audited(api, browser_client, clinic):
    admin, doctor = api("admin"), browser_client()
    path = f"/api/v1/users/{doctor.user.id}"
    assert doctor.get("/api/v1/queue").status_code == 403
    assert admin.patch(path, json={"role": "reviewer"}).json()["role"] == "reviewer"
    assert doctor.get("/api/v1/queue").status_code == 200
    admin.post(f"{path}/disable")
    assert admin.post(f"{path}/enable").json()["disabled_at"] is None
    assert doctor.get("/api/v1/me").status_code == 401
    assert sign_in(clinic, email=doctor.user.email, password=PASSWORD)
    with clinic.db.read() as session:
        actions = select(AuditEvent.action).filter_by(actor_id=admin.actor.id, subject_id=doctor.user.id)
        assert set(session.scalars(actions)) == {"user.role_changed", "user.disabled", "user.enabled"}


def test_the_last_admin_who_can_log_in_stays(api, make_user):
    key, path = api("admin"), f"/api/v1/users/{make_user('admin').id}"
    key.post("/api/v1/users", json={"email": "invited@example.org", "role": "admin"})
    assert key.post(f"{path}/disable").json()["code"] == "last_admin"
    assert key.patch(path, json={"role": "reviewer"}).json()["code"] == "last_admin"
    make_user("admin")
    assert key.post(f"{path}/disable").status_code == 200


def test_two_admins_cannot_be_removed_at_once(api, make_user):
    key, admins = api("admin"), [make_user("admin") for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        answers = list(threads.map(lambda user: key.post(f"/api/v1/users/{user.id}/disable"), admins))
    assert sorted(answer.status_code for answer in answers) == [200, 409]


def test_a_name_and_email_are_corrected_and_the_old_link_is_void(api, anonymous):
    admin = api("admin")
    taken, user = (
        admin.post("/api/v1/users", json={"email": email, "role": "clinician"}).json()
        for email in ("taken@example.org", "typo@example.org")
    )
    url = f"/api/v1/users/{user['id']}"
    link = admin.post(f"{url}/password-link").json()["path"]
    assert admin.patch(url, json={"email": taken["email"]}).json()["code"] == "email_taken"
    fixed = admin.patch(url, json={"name": "Zoë Ó", "email": "Zoe@example.org"}).json()
    assert (fixed["name"], fixed["email"], fixed["role"]) == ("Zoë Ó", "zoe@example.org", "clinician")
    assert anonymous.get(link).status_code == 404


def test_an_expired_invitation_says_so(browser_client, monkeypatch):
    admin = browser_client("admin")
    monkeypatch.setattr(password_links, "LINK_LIFETIME", timedelta(0))
    admin.post("/admin/users", data={"email": "late@example.org", "role": "clinician"})
    page = admin.get("/admin/users").text
    assert "Invitation expired" in page and "Invited" not in page


def test_the_keys_of_someone_who_leaves_are_traced_and_revoked(api, browser_client):
    admin, leaver, unrelated = browser_client("admin"), browser_client("admin"), api()
    theirs = leaver.post("/api/v1/keys", json={"name": "Script", "role": "admin"}).json()
    with_it = {"headers": {"Authorization": f"Bearer {theirs['token']}"}}
    admin.post("/api/v1/keys", json={"name": "Spare", "role": "admin"}, **with_it)
    assert f"Made by {leaver.user.name}" in admin.get("/admin/keys").text
    admin.post(f"/admin/users/{leaver.user.id}/disable")
    assert "still work: Script, Spare." in admin.get("/admin/users").text
    admin.post(f"/admin/users/{leaver.user.id}/disable", data={"revoke_keys": "true"})
    working = [key["id"] for key in admin.get("/api/v1/keys").json() if not key["disabled_at"]]
    assert working == [str(unrelated.actor.id)]
