"""Which model and thresholds new assessments use. The choice is in the database, so all servers agree."""

import io
import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from sqlalchemy import Text, Uuid, column, select, table

from app.platform.errors import Unavailable
from app.platform.inference.archive import unpack
from app.platform.settings import Settings
from app.platform.storage.database import Database
from app.platform.storage.images import ImageStore
from app.platform.storage.tables import Document
from ml.schemas.thresholds import Thresholds
from ml.serving.assessor import Assessor
from ml.serving.bundle import SHIPPED_BUNDLE, BundleError, load_bundle

log = logging.getLogger("lesionwise.model")
RETRY_SECONDS = 30
# The latest of the admins' choices. app/features/models declares and writes this table.
_IN_FORCE = (
    select(
        column("bundle_id", Uuid), column("bundle_version", Text), column("thresholds", Document(Thresholds))
    )
    .select_from(table("model_choices"))
    .order_by(column("number").desc())
    .limit(1)
)


@dataclass(frozen=True)
class ActiveModel:
    assessor: Assessor
    thresholds: Thresholds
    bundle_id: UUID | None  # None: the shipped bundle
    fault: str | None = None  # why this is not the bundle that was chosen


AssessorLoader = Callable[[Path], Assessor]


@lru_cache(maxsize=1)  # the previous model is freed as soon as its last assessment ends
def load_assessor(folder: Path) -> Assessor:
    return Assessor(load_bundle(folder))


class ModelSource:
    """Loads the chosen bundle when it is first needed. If that fails, the previous one keeps serving."""

    def __init__(self, settings: Settings, db: Database, store: ImageStore, loader: AssessorLoader) -> None:
        self._load_assessor = loader
        self.shipped_folder = settings.bundle_dir or SHIPPED_BUNDLE
        self._cache = settings.data_dir / "bundle-cache"
        self._db = db
        self._store = store
        self._changing = threading.Lock()
        self._active: ActiveModel | None = None
        self._failed: tuple[UUID | None, float] | None = None  # which bundle, and when to try it again

    def current(self) -> ActiveModel:
        """Call this once per assessment, so that the model and the thresholds come from the same choice."""
        bundle_id, set_for, thresholds = self._choice()
        with self._changing:
            if self._active and self._active.bundle_id != bundle_id:
                # Another thread may have switched since the choice was read, and must not be undone.
                bundle_id, set_for, thresholds = self._choice()
            active = self._serving(bundle_id)
            if active.fault is None:
                bundle = active.assessor.bundle
                clinics_own = thresholds if set_for == bundle.version else None
                active = ActiveModel(active.assessor, clinics_own or bundle.thresholds, bundle_id)
            self._active = active
        return active

    def load(self, bundle_id: UUID | None) -> Assessor:
        """Load and self-test a bundle without switching to it, or raise BundleError."""
        if bundle_id is None:
            return self._load_assessor(self.shipped_folder)
        folder = self._cache / bundle_id.hex
        with suppress(BundleError):  # a copy that is missing or damaged is fetched again
            return self._load_assessor(folder)
        with self.scratch() as scratch:
            fetched = Path(scratch, "bundle")
            fetched.mkdir()
            unpack(io.BytesIO(self._store.get(bundle_id)), fetched)
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # another process on this machine got there first
                fetched.rename(folder)
        return self._load_assessor(folder)

    def scratch(self) -> TemporaryDirectory[str]:
        self._cache.mkdir(exist_ok=True)
        return TemporaryDirectory(dir=self._cache)

    def _choice(self) -> tuple[UUID | None, str | None, Thresholds | None]:
        with self._db.look_up() as connection:
            bundle_id, set_for, thresholds = connection.execute(_IN_FORCE).first() or (None, None, None)
        return bundle_id, set_for, thresholds

    def _serving(self, bundle_id: UUID | None) -> ActiveModel:
        active, failed = self._active, self._failed
        if active and active.bundle_id == bundle_id:
            return ActiveModel(active.assessor, active.thresholds, bundle_id)
        if active and active.fault and failed and failed[0] == bundle_id and time.monotonic() < failed[1]:
            return active
        try:
            assessor = self.load(bundle_id)
        except (BundleError, Unavailable, OSError) as error:
            if active is None and bundle_id is None:
                raise
            # Stopping would also shut out the admin, who alone can choose another bundle.
            log.error("The chosen model bundle cannot be loaded, so another is serving. %s", error)
            self._failed = bundle_id, time.monotonic() + RETRY_SECONDS
            active = active or self._serving(None)
            return ActiveModel(active.assessor, active.thresholds, active.bundle_id, fault=str(error))
        return ActiveModel(assessor, assessor.bundle.thresholds, bundle_id)
