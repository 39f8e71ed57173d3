"""The bundles that a clinic can switch between."""

from pathlib import Path
from typing import IO
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.access.audit.trail import audit
from app.features.models.choices import last_choice_for, refusing_bad_bundle
from app.features.models.models import InstalledBundle
from app.features.models.schemas import BundleView
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.inference.active_model import ActiveModel
from app.platform.inference.archive import gather, pack
from ml.serving.assessor import Assessor
from ml.serving.bundle import BundleError, load_bundle


def list_bundles(clinic: Clinic) -> list[BundleView]:
    """The shipped one, then the installed ones in order."""
    model = clinic.model.current()
    shipped = _shipped_version(clinic, model)
    with clinic.db.read() as session:
        installed = session.scalars(select(InstalledBundle).order_by(InstalledBundle.created_at)).all()
        return [
            _view(session, model, shipped),
            *(_view(session, model, row.version, row) for row in installed),
        ]


def install_bundle(clinic: Clinic, actor: Actor, *, files: list[tuple[str, IO[bytes]]]) -> BundleView:
    """Check, self-test and keep a bundle, given as its files or one zip. It is not used until a switch."""
    model = clinic.model.current()
    with clinic.model.scratch() as scratch, refusing_bad_bundle():
        gather(files, Path(scratch))
        version = Assessor(load_bundle(Path(scratch))).bundle.version
        archive = pack(Path(scratch))
    # An assessment names its model by version alone, so no two bundles may share one.
    known = Conflict(f"The bundle {version} is already installed.", code="bundle_exists")
    if version == _shipped_version(clinic, model):
        raise known
    bundle_id = uuid4()
    sha256 = clinic.images.put(bundle_id, archive)
    try:
        with clinic.db.write() as session:
            row = InstalledBundle(
                id=bundle_id,
                version=version,
                sha256=sha256,
                size_bytes=len(archive),
                installed_by=session.get_one(Account, actor.id),
            )
            session.add(row)
            audit(session, actor, "model.bundle_installed", subject_id=None, version=version, sha256=sha256)
            return _view(session, model, version, row)
    except IntegrityError:
        clinic.images.delete(bundle_id)
        raise known from None


def _shipped_version(clinic: Clinic, model: ActiveModel) -> str | None:
    if model.bundle_id is None:
        return model.assessor.bundle.version
    try:
        return load_bundle(clinic.model.shipped_folder).version
    except BundleError:
        return None


def _view(
    session: Session, model: ActiveModel, version: str | None, row: InstalledBundle | None = None
) -> BundleView:
    choice = last_choice_for(session, version)
    return BundleView.model_validate(
        {
            "id": row and row.id,
            "version": version,
            "in_use": model.bundle_id == (row and row.id),
            "installed_at": row and row.created_at,
            "installed_by": row and row.installed_by,
            "clinic_thresholds": choice and choice.thresholds,
        }
    )
