"""Which objects in the image store the database's rows refer to."""

from collections.abc import Collection, Iterator
from uuid import UUID

from sqlalchemy import Connection, Text, Uuid, column, null, select, table

from app.platform.storage.copy_objects import ObjectRef

# Each indexed column that holds objects' ids, then any column with their checksums. An object that none of
# these names is left out of backups and deleted by the sweep.
_REFERENCES = (
    table("images", column("id", Uuid), column("sha256", Text)),
    table("tray_photos", column("id", Uuid), column("sha256", Text)),
    table("bundles", column("id", Uuid), column("sha256", Text)),
    table("batch_files", column("upload_id", Uuid)),
)


def named_objects(connection: Connection) -> Iterator[ObjectRef]:
    for referrer in _REFERENCES:
        query = select(referrer.c[0], referrer.c.get("sha256", null())).where(referrer.c[0].is_not(None))
        with connection.execute(query, execution_options={"yield_per": 1000}) as rows:
            yield from ((object_id, sha256) for object_id, sha256 in rows)


def named_among(connection: Connection, ids: Collection[UUID]) -> set[UUID]:
    queries = (select(referrer.c[0]).where(referrer.c[0].in_(ids)) for referrer in _REFERENCES)
    return {object_id for query in queries for object_id in connection.scalars(query)}
