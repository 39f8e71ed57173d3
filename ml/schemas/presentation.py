"""What the clinician knows about a lesion besides its image. Every field is optional."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ml.vocabulary import Ethnicity, FindingName, Geography, Sex, Site

OLDEST_AGE = 130


class InputModel(BaseModel):
    """The base of all input: a misspelt field is an error, since ignoring it would change the result."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PatientProfile(InputModel):
    age: int | None = Field(None, ge=0, le=OLDEST_AGE, description="In years, when the image was taken.")
    sex: Sex | None = None
    fitzpatrick: int | None = Field(None, ge=1, le=6, description="Fitzpatrick skin type.")
    ethnicity: Ethnicity | None = None
    geography: Geography | None = None


class LesionExam(InputModel):
    site: Site | None = None
    size_mm: float | None = Field(None, gt=0, le=1000, description="Longest diameter.")


class Concern(InputModel):
    """The clinician's own worry. Any of these rules out `likely_benign`."""

    suspects_malignancy: bool = Field(False, title="I suspect malignancy")
    changing: bool = Field(False, title="The lesion has changed")
    bleeding: bool = Field(False, title="The lesion bleeds")
    melanoma_features: bool = Field(False, title="I see features of melanoma")
    asks_expert: bool = Field(False, title="Refer to an expert whatever the result")


class Presentation(InputModel):
    patient: PatientProfile = PatientProfile()
    lesion: LesionExam = LesionExam()
    findings: dict[FindingName, bool | None] = Field(
        {}, description="True is present, false is absent; null or left out is not assessed."
    )
    concern: Concern = Concern()
    unreadable: tuple[Literal["age", "site"], ...] = Field(
        (),
        max_length=2,
        description="Facts that were given but could not be read. The case is referred until each is known.",
    )

    @property
    def assessed_findings(self) -> dict[FindingName, bool]:
        return {name: present for name, present in self.findings.items() if present is not None}
