"""Opening the clinic and its model for a command, with a plain message when that cannot be done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from app.platform.errors import Unavailable

if TYPE_CHECKING:
    from app.platform.clinic import Clinic
    from app.platform.settings import Settings


def open_clinic() -> "Clinic":
    from app.platform.clinic import Clinic

    with using_storage() as settings:
        return Clinic(settings)


@contextmanager
def using_storage() -> Iterator["Settings"]:
    from sqlalchemy.exc import ArgumentError, DBAPIError

    from app.platform.settings import Settings

    os.umask(0o077)  # whatever is written from here on is patient data
    try:
        yield Settings()
    except ArgumentError:
        raise Unavailable("LESIONWISE_DATABASE_URL is not a database URL for Postgres or SQLite.") from None
    except DBAPIError as error:
        # Postgres quotes the offending row on the lines after the first.
        raise Unavailable(f"The database cannot be used: {str(error.orig).splitlines()[0]}") from None
    except OSError as error:
        raise Unavailable(f"The data folder or the backup folder cannot be used: {error}") from None
    except Unavailable as error:
        if error.code != "image_store_unavailable":
            raise
        raise Unavailable(f"Files cannot be stored or read: {str(error.__cause__).splitlines()[0]}") from None


@contextmanager
def reporting_bad_bundle() -> Iterator[None]:
    from ml.serving.bundle import BundleError

    try:
        yield
    except BundleError as error:
        raise Unavailable(f"The model bundle cannot be used. {error}") from None
