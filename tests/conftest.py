"""A fresh clinic for each test, on SQLite and on Postgres, and clients that use it in each role."""

import gc
import itertools
import os
import shutil
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from argon2 import PasswordHasher
from fastapi.testclient import TestClient
from hypothesis import settings as hypothesis_settings

from app.access.accounts import credentials
from app.access.accounts.schemas import NewKey, NewUser
from app.access.local.keys import create_key
from app.access.local.logins import sign_in
from app.access.local.users import create_user
from app.http.cookies import CSRF_COOKIE, CSRF_HEADER, LOGIN_COOKIE
from app.platform.clinic import Clinic
from app.platform.settings import Settings
from app.server import create_app
from tests.databases import migrated, new_postgres_database, share_compiled_statements
from tests.samples import PASSWORD, picture
from tests.scripted import picture_ending, scripted_clinic

pytest_plugins = ["tests.real_images", "tests.receivers", "tests.buckets", "tests.mail_servers"]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
FAIL_ON_SKIP = bool(os.environ.get("LESIONWISE_TEST_FAIL_ON_SKIP"))

# Tests must never reach the database or folder of a clinic that runs on this machine.
for field in Settings.model_fields:
    os.environ.pop(f"LESIONWISE_{field.upper()}", None)
os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # PyTorch must not spin on another test's core
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
credentials.HASHER = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the imported modules


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if FAIL_ON_SKIP and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nFailing because tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the labelled lesions in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """A clinic starts from a copy of this or the next, which is quicker than migrating."""
    return migrated(tmp_path_factory.mktemp("migrated") / "lesionwise.db")


@pytest.fixture(scope="session")
def migrated_postgres():
    with new_postgres_database() as url:
        yield migrated(url)


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """A database with no rows. To run a test on SQLite alone, override this to return None."""
    if request.param == "sqlite":
        yield None
        return
    migrate_first = "clinic" in request.fixturenames and not request.node.get_closest_marker("no_tables")
    template = request.getfixturevalue("migrated_postgres") if migrate_first else None
    with new_postgres_database(copy_of=template) as url:
        yield url


@pytest.fixture
def settings(request, tmp_path, database_url):
    """Change any with `@pytest.mark.settings(name=value)`."""
    marker = request.node.get_closest_marker("settings")
    return Settings(
        data_dir=tmp_path / "data", database_url=database_url, **(marker.kwargs if marker else {})
    )


@pytest.fixture
def clinic(request, settings, migrated_sqlite):
    """Its image model is scripted, unless the test is marked `real_model`."""
    if not settings.database_url and not settings.data_dir.exists():
        settings.data_dir.mkdir(mode=0o700)
        shutil.copy(migrated_sqlite, settings.database)
    opened = Clinic if request.node.get_closest_marker("real_model") else scripted_clinic
    with opened(settings) as clinic:
        share_compiled_statements(clinic.db.engine)
        yield clinic


@pytest.fixture(scope="session")
def shared_routes():
    return []


@pytest.fixture
def app(clinic, shared_routes):
    app = create_app(clinic)
    # FastAPI prepares each route on its first use, which is slow. Routes hold nothing of a clinic.
    shared_routes[:] = app.routes[:] = shared_routes or app.routes
    return app


@pytest.fixture
def anonymous(app):
    return TestClient(app, follow_redirects=False)


@pytest.fixture
def api(app, clinic):
    """`api("reviewer", read_only=True)` is a client with a new key. Its `actor` suits the services."""

    def with_key(role="clinician", **limits):
        key = create_key(clinic, None, new=NewKey(name=f"A {role}'s key", role=role, **limits))
        client = TestClient(app, headers={"Authorization": f"Bearer {key.token}"}, follow_redirects=False)
        client.actor = key
        return client

    return with_key


@pytest.fixture
def make_user(clinic):
    """A new user whose password is PASSWORD."""
    numbers = itertools.count(1)

    def make(role="clinician", name=None):
        new = NewUser(email=f"{role}{next(numbers)}@example.org", name=name, role=role)
        return create_user(clinic, None, new=new, password=PASSWORD)

    return make


@pytest.fixture
def browser_client(app, clinic, make_user):
    """A client signed in as a new `user`, sending the CSRF token as a page would."""

    def signed_in(role="clinician"):
        user = make_user(role)
        cookies = {LOGIN_COOKIE: sign_in(clinic, email=user.email, password=PASSWORD), CSRF_COOKIE: "token"}
        client = TestClient(app, cookies=cookies, headers={CSRF_HEADER: "token"}, follow_redirects=False)
        client.user = user
        return client

    return signed_in


@contextmanager
def serving(app):
    """The address of a real server on loopback."""
    server = uvicorn.Server(uvicorn.Config(app, access_log=False, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def live_server(app):
    with serving(app) as url:
        yield url


@pytest.fixture(name="picture", scope="session")
def picture_fixture():
    return picture


@pytest.fixture(scope="session")
def image_ending():
    return picture_ending
