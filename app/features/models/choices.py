"""Setting thresholds and switching bundles. Each adds a numbered choice; none touches an assessment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field, TypeAdapter
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.features.models.models import InstalledBundle, ModelChoice
from app.features.models.preview import preview_for
from app.features.models.schemas import ChoiceView, ModelView, NewThresholds, Switch
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid
from app.platform.inference.active_model import ActiveModel
from app.platform.storage.paging import Page, Paging, fetch_page
from ml.schemas.thresholds import Thresholds
from ml.serving.bundle import BundleError

_NUMBER = TypeAdapter(tuple[Annotated[int, Field(ge=0, lt=2**31)]])
_NEWEST_FIRST = select(ModelChoice).order_by(ModelChoice.number.desc())


def read_model(clinic: Clinic) -> ModelView:
    return describe_model(clinic, clinic.model.current())


def describe_model(clinic: Clinic, model: ActiveModel) -> ModelView:
    bundle = model.assessor.bundle
    with clinic.db.read() as session:
        choice = session.scalar(_NEWEST_FIRST.limit(1))
    lapsed = choice and choice.thresholds and not model.fault and choice.bundle_version != bundle.version
    return ModelView(
        version=bundle.version,
        bundle_id=model.bundle_id,
        change=choice.number if choice else 0,
        thresholds=model.thresholds,
        bundle_thresholds=bundle.thresholds,
        unused_fields=list(bundle.unused_fields),
        lapsed_for=choice.bundle_version if choice and lapsed else None,
        fault=model.fault,
    )


def list_choices(clinic: Clinic, *, paging: Paging) -> Page[ChoiceView]:
    with clinic.db.read() as session:
        choices, cursor = fetch_page(
            session,
            select(ModelChoice),
            paging,
            order=[ModelChoice.number],
            key_type=_NUMBER,
            descending=True,
        )
    return Page[ChoiceView](items=[ChoiceView.model_validate(choice) for choice in choices], next=cursor)


def set_thresholds(clinic: Clinic, actor: Actor, *, new: NewThresholds) -> ModelView:
    number = _next_number(clinic)
    model = clinic.model.current()
    bundle = model.assessor.bundle
    if model.fault:
        raise Conflict(
            "The chosen bundle cannot be loaded. Switch to one that works first.", code="bad_bundle"
        )
    if new.bundle_version != bundle.version:
        raise Conflict(
            f"The bundle in use is now {bundle.version}. Preview the thresholds on it first.",
            code="bundle_changed",
        )
    if new.after_change not in (None, number - 1):
        raise _changed_meanwhile()
    missed = preview_for(clinic, model, new).newly_missed
    if missed > new.accepted_misses:
        raise Conflict(
            f"Known cancers that these thresholds miss and the bundle's own catch: {missed}. "
            "Confirm that you accept this.",
            code="misses_more_cancers",
            field="accepted_misses",
        )
    thresholds = None if new.thresholds == bundle.thresholds else new.thresholds
    with _refusing_concurrent_change(clinic) as session:
        choice = ModelChoice(
            number=number,
            bundle_id=model.bundle_id,
            bundle_version=bundle.version,
            thresholds=thresholds,
            accepted_misses=missed,
            note=new.note,
        )
        _record(session, actor, choice, "model.thresholds_set" if thresholds else "model.thresholds_reset")
    return read_model(clinic)


def switch_bundle(clinic: Clinic, actor: Actor, *, switch: Switch) -> ModelView:
    """The thresholds last set for that bundle return with it."""
    with clinic.db.read() as session:
        if switch.bundle_id and not session.get(InstalledBundle, switch.bundle_id):
            raise Invalid("No such bundle is installed.", code="unknown_bundle", field="bundle_id")
    with refusing_bad_bundle():
        version = clinic.model.load(switch.bundle_id).bundle.version
    number = _next_number(clinic)
    with _refusing_concurrent_change(clinic) as session:
        before = last_choice_for(session, version)
        choice = ModelChoice(
            number=number,
            bundle_id=switch.bundle_id,
            bundle_version=version,
            thresholds=before and before.thresholds,
            accepted_misses=before.accepted_misses if before else 0,
            note="Switched to this bundle.",
        )
        _record(session, actor, choice, "model.switched")
    return read_model(clinic)


def last_choice_for(session: Session, version: str | None) -> ModelChoice | None:
    return session.scalar(_NEWEST_FIRST.filter_by(bundle_version=version).limit(1))


def thresholds_of(clinic: Clinic, *, number: int) -> Thresholds | None:
    """The thresholds of an earlier choice, or None if they were set for another bundle."""
    version = clinic.model.current().assessor.bundle.version
    with clinic.db.read() as session:
        return session.scalar(select(ModelChoice.thresholds).filter_by(number=number, bundle_version=version))


@contextmanager
def refusing_bad_bundle() -> Iterator[None]:
    try:
        yield
    except BundleError as error:
        raise Invalid(f"This bundle cannot be used. {error}", code="bad_bundle") from None


def _next_number(clinic: Clinic) -> int:
    with clinic.db.read() as session:
        last = session.scalar(_NEWEST_FIRST.limit(1))
    return last.number + 1 if last else 1


@contextmanager
def _refusing_concurrent_change(clinic: Clinic) -> Iterator[Session]:
    """Choices have unique numbers, so if another admin has taken this one the write fails."""
    try:
        with clinic.db.write() as session:
            yield session
    except IntegrityError:
        raise _changed_meanwhile() from None


def _changed_meanwhile() -> Conflict:
    message = "Someone has changed the thresholds or the bundle meanwhile. Reload to see their change first."
    return Conflict(message, code="model_changed")


def _record(session: Session, actor: Actor, choice: ModelChoice, action: str) -> None:
    choice.chosen_by_id = actor.id
    session.add(choice)
    details = {"change": choice.number, "version": choice.bundle_version}
    if choice.thresholds:
        details |= choice.thresholds.model_dump() | {"accepted_misses": choice.accepted_misses}
    audit(session, actor, action, subject_id=None, **{name: str(value) for name, value in details.items()})
