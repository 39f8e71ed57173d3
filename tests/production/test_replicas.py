"""Two servers that share nothing but Postgres and a bucket."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from app.access.accounts.schemas import NewKey, NewUser
from app.access.local.keys import create_key
from app.access.local.users import create_user
from app.chart.models import Case
from app.http.cookies import CSRF_COOKIE, CSRF_HEADER, LOGIN_COOKIE
from app.platform.settings import Settings
from tests.production.servers import upload, whole_cases
from tests.receivers import eventually
from tests.samples import PASSWORD, REFERRED, new_case, picture

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@pytest.fixture
def settings(tmp_path, database_url, bucket_url):
    return Settings(data_dir=tmp_path / "data", database_url=database_url, image_store_url=bucket_url)


def start_pair(start_server, settings):
    servers = [start_server(data_dir=settings.data_dir.with_name(name)) for name in "ab"]
    assert all(server.url for server in servers)
    return servers


@pytest.fixture
def servers(start_server, settings):
    """Asked for before `clinic`, they start together on an empty database."""
    return start_pair(start_server, settings)


@pytest.fixture
def connect(clinic):
    """`connect(server)` is a client with a new admin's key, unless it is given one."""
    with ExitStack() as stack:

        def connect(server, key=None):
            key = key or create_key(clinic, None, new=NewKey(name="A key", role="admin")).token
            return stack.enter_context(server.client(key))

        yield connect


def at_once(action, clients):
    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(action, clients))


@pytest.mark.no_tables
def test_retries_images_claims_and_logins_hold_across_servers(servers, clinic, connect, key, tmp_path):
    one_caller = [connect(server, key) for server in servers * 3]
    for name in "first", "second":
        retries = at_once(lambda client, name=name: upload(client, name), one_caller)
        assert {retry.status_code for retry in retries} == {201}
        [case_id] = {retry.json()["id"] for retry in retries}
    assert whole_cases(clinic) == ["first", "second"]

    [shown] = {client.get(f"/api/v1/cases/{case_id}/image").content for client in one_caller[:2]}
    assert shown.startswith(b"\xff\xd8")
    assert not any(path.is_file() for name in "ab" for path in (tmp_path / name).rglob("*"))

    rivals = [connect(server) for server in servers * 3]
    for _ in range(3):
        claim = f"/api/v1/cases/{new_case(rivals[0], REFERRED)['id']}/claim"
        answers = at_once(lambda client, claim=claim: client.post(claim).status_code, rivals)
        assert sorted(answers) == [200] + [409] * 5

    user = create_user(clinic, None, new=NewUser(email="a@example.org", role="clinician"), password=PASSWORD)
    with servers[0].client() as here, servers[1].client() as there:
        for browser in here, there:
            browser.cookies[CSRF_COOKIE] = browser.headers[CSRF_HEADER] = "token"
        login = here.post("/login", data={"email": user.email, "password": PASSWORD})
        there.cookies[LOGIN_COOKIE] = login.cookies[LOGIN_COOKIE]
        assert [browser.get("/api/v1/me").json()["id"] for browser in (here, there)] == [str(user.id)] * 2
        there.post("/logout")
        assert here.get("/api/v1/me").status_code == 401


def test_two_servers_finish_the_batch_and_deliveries_of_one_that_died(
    start_server, clinic, connect, receiver
):
    doomed, target = start_server(), receiver()
    client, files = connect(doomed), [("files", (f"{n}.jpg", picture() + bytes([n]))) for n in range(60)]
    assert client.post("/api/v1/webhooks", json={"url": target.url, "events": ["case.assessed"]}).is_success
    batch = client.post("/api/v1/batches", files=files).headers["Location"]

    def stored():
        with clinic.db.read() as session:
            return set(map(str, session.scalars(select(Case.id))))

    eventually(stored)
    doomed.kill()
    assert len(stored()) < len(files)

    heirs = list(map(connect, start_pair(start_server, clinic.settings)))
    eventually(lambda: all(heir.get(batch).json()["status"] == "finished" for heir in heirs), seconds=240)
    cases = stored()
    assert len(cases) == len(files)
    eventually(lambda: {json.loads(body)["data"]["case_id"] for _, body in list(target.requests)} == cases)
    assert len({headers["webhook-id"] for headers, _ in target.requests}) == len(files)
