"""The FHIR data types that other systems send, and who a Patient resource is."""

from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from app.chart.schemas import entries
from app.platform.schemas import Label

_IDENTIFIER_TYPES = "http://terminology.hl7.org/CodeSystem/v2-0203"
# Medical record, patient internal and external, national individual, health card and jurisdictional numbers.
_OF_ONE_PATIENT = {"MR", "PI", "PT", "NI", "NH", "HC", "JHN"}
_SOCIAL_SECURITY = ("http://hl7.org/fhir/sid/us-ssn", "urn:oid:2.16.840.1.113883.4.1")


class Coding(BaseModel):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(BaseModel):
    coding: list[Coding] = []
    text: str = ""

    def codes_in(self, system: str) -> set[str]:
        return {coding.code for coding in self.coding if coding.system == system}

    @property
    def in_words(self) -> str:
        return self.text or ", ".join(each.display or f"{each.system} {each.code}" for each in self.coding)


class Identifier(BaseModel):
    use: str = ""
    type: Concept = Concept()
    system: Label | None = None
    value: Label
    assigner: "Reference | None" = None

    @property
    def types(self) -> set[str]:
        return self.type.codes_in(_IDENTIFIER_TYPES)

    @property
    def entry(self) -> entries.Identifier:
        issuer = self.system or (self.assigner.display if self.assigner else None)
        return entries.Identifier(identifier=self.value, issuer=issuer)


class Reference(BaseModel):
    reference: str | None = None
    identifier: Identifier | None = None
    display: Label | None = None


class HumanName(BaseModel):
    use: str = ""
    text: str = ""
    family: str = ""
    given: list[str] = []


class Person(BaseModel):
    """The part of a Patient resource that says who they are."""

    identifier: tuple[Identifier, ...] = Field((), max_length=100)
    name: tuple[HumanName, ...] = ()
    gender: Literal["male", "female", "other", "unknown"] = "unknown"
    birthDate: str | None = None

    @property
    def sex(self) -> str | None:
        return None if self.gender == "unknown" else self.gender

    @property
    def full_name(self) -> str | None:
        for use in ("official", "usual", ""):
            for name in self.name:
                if name.use == use and (text := " ".join([*name.given, name.family]).strip() or name.text):
                    return text
        return None

    def record_numbers(self, own_systems: Collection[str]) -> Sequence[entries.Identifier]:
        """The main one first. None that a family may share, such as an insurer's, is kept."""
        current = [each for each in self.identifier if each.use != "old"] or self.identifier
        lasting = [
            each
            for each in current
            if each.entry.issuer
            and each.use != "temp"
            and each.types <= _OF_ONE_PATIENT
            and each.system not in _SOCIAL_SECURITY
        ]
        for candidates in (
            current,
            [each for each in current if each.system in own_systems][:1],
            [each for each in current if each.use == "usual"],
            [each for each in current if "MR" in each.types],
            lasting[:1],
        ):
            if len(candidates) == 1:
                return [
                    each.entry
                    for each in (*candidates, *(each for each in lasting if each not in candidates))
                ]
        if current:
            raise ValueError(
                "Give each identifier a system, or mark one with the use `usual` or the type `MR`."
            )
        return []
