"""From an upload to a stored and assessed case. Run these through the gate."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import chain

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account, Practice
from app.chart.cases.assessing import assess
from app.chart.cases.filing import followed_lesion, refuse_contradiction
from app.chart.cases.photos import Upload, check_same_patient, earlier_than_today, read_photo, storing_image
from app.chart.cases.retries import Attempt, ByContent
from app.chart.changes import Change
from app.chart.details import LesionHistory
from app.chart.loading import FACTS
from app.chart.models import Case, CaseAssessment, CaseImage, Impression, Lesion, Patient
from app.chart.patients.identity import (
    Scrutiny,
    add_identifiers,
    check_against_record,
    check_consent,
    find_or_register,
    named_record,
    profile_of,
)
from app.chart.registry import identifiers_of, new_lesion
from app.chart.review.referrals import request_review
from app.chart.review.second_read import sample_for_second_read
from app.chart.rules.profile import Profile
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import NewCase, PatientEntry
from app.chart.schemas.results import ResultView
from app.chart.terms import ImageKind
from app.chart.views import without_hidden_facts
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from app.platform.inference.known_facts import completed, dicom_facts, fill_gaps
from app.platform.storage.tables import now
from ml.photos.photo import Photo
from ml.schemas.presentation import LesionExam, Presentation
from ml.serving.decision import clinical_reasons

OnStored = Callable[[Session, Case], None]


def create_case(
    clinic: Clinic,
    actor: Actor,
    *,
    image: bytes,
    new: NewCase,
    context_image: bytes | None = None,
    further: Sequence[Upload] = (),
    idempotency_key: str | ByContent | None = None,
    on_stored: OnStored | None = None,
    scrutiny: Scrutiny = Scrutiny.BIRTH_DATE,
) -> CaseView:
    """Returns once the images and the rows are durable. A retry under the same key gives the same case.

    Of the `further` photos, the dermoscopic ones are assessed too, and the most worrying view decides.
    `on_stored` adds the caller's own rows to the transaction that stores the case.
    A difference from the record that `scrutiny` lets through leaves a warning on the case.
    """
    uploads = [Upload(image, ImageKind.DERMOSCOPIC, "image", new.taken_on), *further]
    if context_image is not None:
        uploads.append(Upload(context_image, ImageKind.CONTEXT, "context_image"))
    attempt = idempotency_key and Attempt.of(idempotency_key, b"".join(each.data for each in uploads), new)
    views = [index for index, each in enumerate(uploads) if each.kind is ImageKind.DERMOSCOPIC]

    def create() -> CaseView:
        with ExitStack() as storing:
            being_stored = [
                storing.enter_context(storing_image(clinic, each.data, each.kind, each.field))
                for each in uploads
            ]
            photos = [photo for photo, _ in being_stored]
            assessments = {
                view: assess_new(
                    clinic, actor, new, [photos[view], *photos[:view], *photos[view + 1 :]], scrutiny=scrutiny
                )
                for view in views
            }
            images = [when_stored() for _, when_stored in being_stored]
            for index, (upload, stored) in enumerate(zip(uploads, images, strict=True)):
                stored.further_view = index in views[1:]
                stored.taken_on = earlier_than_today(upload.taken_on or stored.taken_on)
            with clinic.db.write() as session:
                change, case = _new_case(session, actor, new, images, assessments)
                if attempt:
                    case.idempotency_key, case.request_sha256 = attempt.key, attempt.request_sha256
                sample_for_second_read(clinic, change, case)
                created = change.record(case, "case.created")
                if on_stored:
                    on_stored(session, case)
                return created

    return attempt.once(clinic, actor, create) if attempt else create()


def assess_only(clinic: Clinic, actor: Actor, *, image: bytes, new: NewCase) -> ResultView:
    """The assessment that `create_case` would store, with nothing stored."""
    photo = read_photo(image)
    result = ResultView.model_validate(
        assess_new(clinic, actor, new, [photo], scrutiny=Scrutiny.BIRTH_DATE).result
    )
    sent = completed(new.presentation, dicom_facts(photo))
    return without_hidden_facts(result, actor, list(clinical_reasons(sent)))


def assess_new(
    clinic: Clinic, actor: Actor, new: NewCase, photos: list[Photo], *, scrutiny: Scrutiny
) -> CaseAssessment:
    """With all that the chart says of the patient, including what the actor may not see."""
    entry, taken_on = new.patient, earlier_than_today(new.taken_on or photos[0].taken_on)
    with clinic.db.read() as session:
        lesion = _lesion_followed(session, actor, new)
        record = lesion.patient if lesion else named_record(session, entry)
        if record:
            profile = profile_of(session, record.main)
            check_against_record(
                session, actor, record.main, profile, entry, scrutiny=scrutiny, taken_on=taken_on
            )
        else:
            of_lesion = select(Case.statement).where(Case.lesion_id == new.lesion.id)
            profile = Profile(filter(None, session.scalars(of_lesion) if lesion else ()))
        details = fill_gaps(profile.details, birth_date=entry.birth_date)
        for photo in photos:
            identifiers = chain(
                (each.identifier for each in entry.identifiers), identifiers_of(session, record)
            )
            check_same_patient(photo, identifiers, details.birth_date)
    known = Presentation(
        patient=Profile(profile.statements, details).on(now().date(), taken_on),
        lesion=LesionExam(site=lesion.site if lesion else None),
    )
    return assess(clinic, photos[0], new.presentation, *map(dicom_facts, photos[1:]), known)


def _lesion_followed(session: Session, actor: Actor, new: NewCase) -> Lesion | None:
    if new.lesion.id is None:
        return None
    lesion = followed_lesion(session, actor, new.lesion.id, new.patient, field="lesion.id")
    refuse_contradiction("lesion.site", new.lesion.site, lesion.site or new.lesion.site)
    refuse_contradiction("lesion.side", new.lesion.side, lesion.side or new.lesion.side)
    return lesion


def _new_case(
    session: Session,
    actor: Actor,
    new: NewCase,
    images: list[CaseImage],
    assessments: dict[int, CaseAssessment],
) -> tuple[Change, Case]:
    record = None if new.lesion.id else find_or_register(session, new.patient)
    followed = Lesion.id == new.lesion.id if new.lesion.id else None
    change = Change(session, actor, followed, [record] if record else [])
    lesion = _lesion_followed(session, actor, new) or new_lesion(session, record)
    history = LesionHistory(duration=new.lesion.duration, symptoms=new.lesion.symptoms)
    lesion.side, lesion.label = new.lesion.side or lesion.side, new.lesion.label or lesion.label
    author = session.get_one(Account, actor.id)
    case = Case(
        created_at=change.now,
        created_by_id=actor.id,
        created_by=author,
        practice_id=actor.practice_id,
        practice=session.get_one(Practice, actor.practice_id) if actor.practice_id else None,
        review_if_suspicious=change.queue_rules.review_suspicious,
        lesion=lesion,
        birth_date=new.patient.birth_date,
        lesion_history=history if history.duration or history.symptoms else None,
        **new.model_dump(include={"external_id", "order_number", "requested_urgency"}),
        **{facts.key: [] for facts in FACTS},
    )
    _add_to_record(change, record or lesion.patient, new.patient, case)
    for image in images:
        change.add(case.images, image)
    for view, assessment in assessments.items():
        change.add_assessment(case, assessment, images[view])
    if new.impression:
        impression = Impression(author=author, diagnosis=new.impression, disagrees=False, note="")
        change.add(case.impressions, impression)
    if assessments[0].entered.concern.asks_expert:
        request_review(change, case, question=new.question)
    return change, case


def _add_to_record(change: Change, record: Patient | None, entry: PatientEntry, case: Case) -> None:
    check_consent(record and record.main, entry.consents_to_photography)
    if record is None:
        if entry.facts.keys() - {"birth_date"}:
            raise Invalid("A name, history or consent needs an identifier.", field="patient.identifier")
        return
    add_identifiers(change.session, record, entry.identifiers if entry.other_identifiers else ())
    if entry.facts:
        # Again, as another case may have named the patient while this one was assessed.
        profile = Profile((), record.main.details)
        check_against_record(
            change.session, change.actor, record.main, profile, entry, scrutiny=Scrutiny.CONFIRMED
        )
        change.add_statement(record, entry.facts, case=case)
