"""A database of its own for each test, made cheaply."""

import os
from contextlib import closing, contextmanager
from uuid import uuid4

import psycopg
import pytest
from sqlalchemy import make_url

from app.platform.storage.database import Database
from app.platform.storage.migrate import migrate

POSTGRES_URL = os.environ.get("LESIONWISE_TEST_POSTGRES_URL")
_FIRST_OF_ITS_KIND = {}


@contextmanager
def new_postgres_database(*, copy_of=None):
    if not POSTGRES_URL:
        pytest.skip("needs LESIONWISE_TEST_POSTGRES_URL")
    name, template = f"test_{uuid4().hex}", make_url(copy_of).database if copy_of else "template0"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def migrated(location):
    with closing(Database(location)) as db:
        migrate(db)
    return location


def share_compiled_statements(engine):
    """Compiling SQL is a third of a short test's work. SQLAlchemy caches it for each dialect object."""
    engine.dialect, cache = _FIRST_OF_ITS_KIND.setdefault(engine.name, (engine.dialect, {}))
    engine.update_execution_options(compiled_cache=cache)
