from app.platform.storage.tables import Record


class Leftover(Record):
    """The id of an object to delete from the image store. It stays until its erasure has left no trace."""

    __tablename__ = "erasure_leftovers"
