from app.storage.tables import Record


class ErasedImage(Record):
    """An image of an erased case, by its id. The row stays until no trace of the case is left on disk."""

    __tablename__ = "erased_images"
