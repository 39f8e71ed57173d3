from contextlib import ExitStack, closing

import pytest

from app.access.accounts.schemas import NewKey
from app.access.local.keys import create_key
from tests.production.servers import Server


@pytest.fixture
def start_server(settings):
    """`start_server(name=value)` serves the test's clinic, with any further settings."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Server(settings, **options)))


@pytest.fixture
def key(clinic):
    return create_key(clinic, None, new=NewKey(name="An admin's key", role="admin")).token
