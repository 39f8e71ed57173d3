"""Opening the clinic and its model for a command, with a plain message when that cannot be done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from app.errors import Unavailable

if TYPE_CHECKING:
    from app.clinic import Clinic


def open_clinic() -> "Clinic":
    from sqlalchemy.exc import ArgumentError, DBAPIError

    from app.clinic import Clinic
    from app.settings import Settings

    os.umask(0o077)  # whatever is written from here on is patient data
    try:
        return Clinic(Settings())
    except ArgumentError:
        raise Unavailable("LESIONWISE_DATABASE_URL is not a database URL for Postgres or SQLite.") from None
    except DBAPIError as error:
        raise Unavailable(f"The database cannot be opened: {error.orig}") from None
    except OSError as error:
        raise Unavailable(f"The data folder cannot be used: {error}") from None


@contextmanager
def reporting_bad_bundle() -> Iterator[None]:
    from ml.bundle import BundleError

    try:
        yield
    except BundleError as error:
        raise Unavailable(f"The model bundle cannot be used. {error}") from None
