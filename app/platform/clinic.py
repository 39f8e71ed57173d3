"""The settings, database, image store and model of one installation: every service's first argument."""

from typing import Self

from app.platform.inference.active_model import AssessorLoader, ModelSource, load_assessor
from app.platform.inference.gate import InferenceGate
from app.platform.settings import Settings
from app.platform.storage.database import Database
from app.platform.storage.images import ImageStore
from app.platform.storage.migrate import migrate


class Clinic:
    def __init__(self, settings: Settings, *, load_assessor: AssessorLoader = load_assessor) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.db = Database(settings.database)
        migrate(self.db)
        self.images = ImageStore(settings.image_store, owner=self.db.identity())
        self.model = ModelSource(settings, self.db, self.images, load_assessor)
        self.gate = InferenceGate(workers=settings.inference_workers, capacity=settings.inference_capacity)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.gate.close()
        self.images.close()
        self.db.close()
