from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from sqlalchemy import text

from app.platform.storage.database import Database
from app.platform.storage.migrate import migrate
from migrations.draft import missing_operations
from tests.scripted import scripted_clinic


def test_the_migrations_match_the_models(clinic):
    with clinic.db.engine.connect() as connection:
        assert missing_operations(connection).as_diffs() == []


def start_server(url, together):
    db = Database(url)
    together.wait()
    migrate(db)


def test_servers_may_start_together(settings, tmp_path):
    url = settings.database_url or f"sqlite:///{tmp_path / 'shared.db'}"
    context = get_context("forkserver")
    context.set_forkserver_preload([__name__])  # imported once, not in each process
    with context.Manager() as manager, ProcessPoolExecutor(3, context) as servers:
        list(servers.map(start_server, [url] * 3, [manager.Barrier(3)] * 3))
    with (
        scripted_clinic(settings.model_copy(update={"database_url": url})) as clinic,
        clinic.db.read() as session,
    ):
        assert session.scalar(text("SELECT count(*) FROM cases")) == 0
