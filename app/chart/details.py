"""What a patient's record holds besides its identifiers, and a lesion's history."""

import re
from datetime import date, timedelta
from typing import Annotated
from unicodedata import combining, normalize

from pydantic import AfterValidator, Field

from app.chart.terms import Term
from app.platform.schemas import Label
from app.platform.storage.tables import now
from ml.schemas.presentation import InputModel
from ml.vocabulary import Sex

_EARLIEST = date(1900, 1, 1)


def _has_come(day: date) -> date:
    if day > now().date() + timedelta(days=1):  # east of Greenwich it may be tomorrow
        raise ValueError("This date is in the future")
    if day < _EARLIEST:
        raise ValueError(f"This date is before {_EARLIEST.year}")
    return day


PastDate = Annotated[date, AfterValidator(_has_come)]


class History(InputModel):
    """Null means that the patient has not been asked."""

    earlier_melanoma: bool | None = Field(None, title="Earlier melanoma")
    other_skin_cancer: bool | None = Field(None, title="Other skin cancer")
    family_history: bool | None = Field(None, title="Melanoma in the family")
    immunosuppressed: bool | None = Field(None, title="Immunosuppressed")

    @property
    def is_high_risk(self) -> bool:
        return bool(self.earlier_melanoma or self.immunosuppressed)


class Consent(InputModel):
    consents_to_photography: bool | None = Field(
        None, title="Agrees to photography", description="False stops further photos."
    )
    consents_to_training: bool | None = Field(
        None,
        title="Agrees to use in training",
        description="Whether the training export may hold their cases.",
    )


class PatientFacts(Consent, History):
    """What a new case can add to the record."""

    name: Label | None = Field(None, description="In full, as it should be printed.")
    birth_date: PastDate | None = None


class PatientDetails(PatientFacts):
    sex: Sex | None = None
    fitzpatrick: int | None = Field(None, ge=1, le=6, description="Fitzpatrick skin type.")


class Duration(Term):
    DAYS = "days"
    WEEKS = "weeks"
    MONTHS = "months"
    YEARS = "years"
    SINCE_CHILDHOOD = "since_childhood"


class Symptom(Term):
    ITCHING = "itching"
    PAIN = "pain"
    CRUSTING = "crusting"


class LesionHistory(InputModel):
    duration: Duration | None = Field(None, description="How long the patient has had it.")
    symptoms: list[Symptom] = Field(
        [],
        max_length=len(Symptom),
        description="Bleeding and change refer a case, so they are under `concern`.",
    )


def name_words(name: str | None) -> set[str]:
    """Without letter case, accents or order, so that "O'NEILL, Zoe" is "Zoë O'Neill"."""
    plain = "".join(each for each in normalize("NFKD", name or "") if not combining(each)).casefold()
    return set(re.split(r"[\s,.^()-]+", re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", plain))) - {""}


def is_within(name: str | None, other: str | None) -> bool:
    """Whether `name` is `other`, perhaps with words left out or cut to their initials."""
    full = name_words(other)
    return name_words(name) <= full | {word[0] for word in full}
