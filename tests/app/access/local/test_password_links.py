import pytest
from sqlalchemy import update

from app.access.accounts.models import PasswordLink
from app.access.accounts.schemas import NewUser
from app.access.local.logins import actor_for_login, sign_in
from app.access.local.password_links import (
    issue_first_admin_link,
    issue_password_link,
    read_password_link,
    use_password_link,
)
from app.platform.errors import Invalid, NotFound
from app.platform.storage.tables import now
from tests.samples import PASSWORD, all_pages

ADMIN = NewUser(email="first@example.org", role="admin")


def token_of(link):
    return link.rpartition("/")[2]


def test_the_first_admin_link_works_once(clinic):
    token, from_replica = (token_of(issue_first_admin_link(clinic)) for _ in range(2))
    assert read_password_link(clinic, token=token).user is None
    with pytest.raises(Invalid, match="at least 12"):
        use_password_link(clinic, token=token, password="short", first_admin=ADMIN)
    login = use_password_link(clinic, token=token, password=PASSWORD, first_admin=ADMIN)
    assert actor_for_login(clinic, token=login).role == "admin"
    assert issue_first_admin_link(clinic) is None
    for spent in (token, from_replica):
        with pytest.raises(NotFound):
            read_password_link(clinic, token=spent)


def test_the_first_admins_creation_is_audited(clinic, api):
    token = token_of(issue_first_admin_link(clinic))
    use_password_link(clinic, token=token, password=PASSWORD, first_admin=ADMIN)
    (event,) = all_pages(api("admin"), "/api/v1/audit", action="user.created")
    assert (event["subject"]["name"], event["details"]) == (ADMIN.email, {"role": "admin"})


def test_the_first_admin_link_dies_when_an_admin_is_made_another_way(clinic, make_user):
    token = token_of(issue_first_admin_link(clinic))
    make_user("admin")
    with pytest.raises(NotFound):
        use_password_link(clinic, token=token, password=PASSWORD, first_admin=ADMIN)


def test_a_reset_ends_other_logins_and_earlier_links(clinic, browser_client):
    client = browser_client()
    earlier, token = (token_of(issue_password_link(clinic, None, user_id=client.user.id)) for _ in range(2))
    with pytest.raises(NotFound):
        read_password_link(clinic, token=earlier)
    use_password_link(clinic, token=token, password="another long phrase")
    assert client.get("/api/v1/me").status_code == 401
    assert sign_in(clinic, email=client.user.email, password="another long phrase")
    with pytest.raises(NotFound):
        read_password_link(clinic, token=token)


def test_a_link_expires(clinic, make_user):
    token = token_of(issue_password_link(clinic, None, user_id=make_user().id))
    with clinic.db.write() as session:
        session.execute(update(PasswordLink).values(expires_at=now()))
    with pytest.raises(NotFound):
        read_password_link(clinic, token=token)
