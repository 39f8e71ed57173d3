"""Finding patients by identifier, name or birth date, and finding a record's likely duplicates."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import get_args
from uuid import UUID

from sqlalchemy import ColumnElement, Select, exists, or_, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from app.access.accounts.actor import Actor
from app.chart.access import is_visible_patient
from app.chart.details import PatientDetails, is_within, name_words
from app.chart.models import NameWord, Patient, search_key
from app.chart.patients.records import find_patient, summaries_of
from app.chart.registry import MAIN_ID, main_ids, records_of
from app.chart.schemas.patients import Duplicate, PatientMatches, PatientSearch
from app.chart.statements import details_known_to
from app.platform.clinic import Clinic
from ml.tables.spelling import DateOrder, read_date

_MOST_DUPLICATES = 20
_MOST_WORDS = 6


def search_patients(clinic: Clinic, actor: Actor, *, search: PatientSearch) -> PatientMatches:
    """Those whose identifier matches come first, then those by birth date or name."""
    with clinic.db.read() as session:
        found = list(dict.fromkeys(_matches(session, actor, search)))
    return PatientMatches(
        items=summaries_of(clinic, actor, found[: search.limit]), more=len(found) > search.limit
    )


def find_duplicates(clinic: Clinic, actor: Actor, *, patient_id: UUID) -> list[Duplicate]:
    with clinic.db.read() as session:
        patient = find_patient(session, actor, patient_id)
        reasons = {} if actor.is_narrowed else dict(_duplicates(session, patient))
    summaries = summaries_of(clinic, actor, list(reasons)[:_MOST_DUPLICATES])
    return [
        Duplicate(**dict(each), reason=reason)
        for each, reason in zip(summaries, reasons.values(), strict=False)
    ]


def _matches(session: Session, actor: Actor, search: PatientSearch) -> Iterator[Patient]:
    def first(patients: Select[Patient]) -> list[Patient]:
        visible = patients.where(is_visible_patient(actor, MAIN_ID)).limit(search.limit + 1)
        return [record.main for record in session.scalars(visible)]

    if start := search.identifier or search.text:
        yield from first(
            select(Patient).where(_begins(Patient.search_key, search_key(start))).order_by(Patient.search_key)
        )
    births, words = _births_and_words(search)
    if births or words:
        patients = first(_with_details(births, words))
        known = details_known_to(session, actor, patients)
        yield from (each for each in patients if _fits(known[each.id], births, words))


def _births_and_words(search: PatientSearch) -> tuple[set[date], list[str]]:
    """A date such as 03/04/1960 is sought both ways round. The longest word comes first."""
    births, words = set(filter(None, [search.birth_date])), name_words(search.name)
    typed = search.text or ""
    for part in (typed, *typed.split()):
        if dates := _dates_in(part):
            births, typed = births | dates, typed.replace(part, "")
            break
    return births, sorted(words | name_words(typed), key=lambda word: (-len(word), word))[:_MOST_WORDS]


def _dates_in(text: str) -> set[date]:
    dates = set()
    for order in get_args(DateOrder):
        with suppress(ValueError):
            dates.add(read_date(text, order))
    return dates


def _with_details(births: set[date], words: list[str]) -> Select[Patient]:
    patients = select(Patient).where(Patient.main_id.is_(None).is_(True))
    if births:
        patients = patients.where(Patient.birth_date.in_(births))
    else:
        leading = _begins(NameWord.word, words[0].encode())
        patients = patients.join(NameWord).where(leading).order_by(NameWord.word, NameWord.patient_id)
    for word in words:
        other = aliased(NameWord)
        # IS TRUE keeps the database on the patient's few words, and off everyone's with this beginning.
        patients = patients.where(
            exists().where(other.patient_id == Patient.id, _begins(other.word, word.encode()).is_(True))
        )
    return patients


def _fits(known: PatientDetails, births: set[date], words: list[str]) -> bool:
    """A search must not confirm a name or birth date that the caller is not shown."""
    own = name_words(known.name)
    named = all(any(each.startswith(word) for each in own) for word in words)
    return named and (not births or known.birth_date in births)


def _begins(column: InstrumentedAttribute[bytes], start: bytes) -> ColumnElement[bool]:
    return column.between(start, start + b"\xff")  # a byte that UTF-8 never holds


def _duplicates(session: Session, patient: Patient) -> Iterator[tuple[Patient, str]]:
    """The strongest reason comes last."""
    name, born = patient.details.name, patient.birth_date
    words = sorted(name_words(name), key=len, reverse=True)[:_MOST_WORDS]

    def others(patients: Select[Patient]) -> list[Patient]:
        same_birth = or_(Patient.birth_date.is_(None), Patient.birth_date == born) if born else true()
        return list(
            session.scalars(patients.where(Patient.id != patient.id, same_birth).limit(_MOST_DUPLICATES))
        )

    if len(words) > 1:
        namesakes = others(_with_details(set(), words))
        yield from ((each, "The same name") for each in namesakes if is_within(name, each.details.name))
    if born:
        for other in others(_with_details({born}, [])):
            if set(words) & name_words(other.details.name):
                yield other, "The same birth date and a similar name"
    keys = {record.search_key for record in records_of(session, patient)}
    alike = Patient.search_key.in_(keys | {padded for key in keys for padded in _with_other_zeros(key)})
    for other in others(select(Patient).where(Patient.id.in_(main_ids(alike)))):
        yield other, "The same identifier, but for its issuer or spelling"


def _with_other_zeros(key: bytes) -> Iterator[bytes]:
    """Spreadsheets drop a number's leading zeros."""
    if key.isdigit():
        yield from (key.lstrip(b"0").zfill(width) for width in range(1, 13))
