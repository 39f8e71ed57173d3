"""The classes, findings and sites, each declared once. Forms, schemas and model inputs derive from these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Diagnosis(StrEnum):
    """The classes of the image model, in the order of its outputs."""

    MEL = "mel"
    BCC = "bcc"
    SCC = "scc"
    AKIEC = "akiec"
    NV = "nv"
    BKL = "bkl"
    DF = "df"
    VASC = "vasc"

    @property
    def label(self) -> str:
        return _DIAGNOSIS_LABELS[self]

    @property
    def column(self) -> int:
        return DIAGNOSES.index(self)


_DIAGNOSIS_LABELS = {
    Diagnosis.MEL: "Melanoma",
    Diagnosis.BCC: "Basal cell carcinoma",
    Diagnosis.SCC: "Squamous cell carcinoma",
    Diagnosis.AKIEC: "Actinic keratosis or SCC in situ",
    Diagnosis.NV: "Nevus",
    Diagnosis.BKL: "Benign keratosis",
    Diagnosis.DF: "Dermatofibroma",
    Diagnosis.VASC: "Vascular lesion",
}
DIAGNOSES = tuple(Diagnosis)
# These need treatment; "cancer risk" is the sum of their probabilities.
CANCERS = (Diagnosis.MEL, Diagnosis.BCC, Diagnosis.SCC, Diagnosis.AKIEC)
CANCER_COLUMNS = [diagnosis.column for diagnosis in CANCERS]


class Pathology(StrEnum):
    """What histology can find: the model's eight classes, and what lies outside them."""

    MEL = "mel"
    BCC = "bcc"
    SCC = "scc"
    AKIEC = "akiec"
    OTHER_MALIGNANT = "other_malignant"
    NV = "nv"
    BKL = "bkl"
    DF = "df"
    VASC = "vasc"
    OTHER_BENIGN = "other_benign"
    NO_RESIDUAL = "no_residual"  # a clear re-excision

    @property
    def model_class(self) -> Diagnosis | None:
        return Diagnosis(self) if self.value in DIAGNOSES else None

    @property
    def label(self) -> str:
        if self is Pathology.NO_RESIDUAL:
            return "No residual tumour"
        return self.model_class.label if self.model_class else self.replace("_", " ").capitalize()

    @property
    def is_cancer(self) -> bool:
        return self is Pathology.OTHER_MALIGNANT or self.model_class in CANCERS


class Invasion(StrEnum):
    """Whether a cancer on histology has grown beyond the epidermis."""

    IN_SITU = "in_situ"
    INVASIVE = "invasive"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Margins(StrEnum):
    """How near a lesion comes to the cut edge of its specimen, from best to worst."""

    CLEAR = "clear"
    CLOSE = "close"
    INVOLVED = "involved"

    @property
    def label(self) -> str:
        return self.capitalize()


class Site(StrEnum):
    HEAD_NECK = "head_neck"
    TRUNK = "trunk"
    UPPER_EXTREMITY = "upper_extremity"
    LOWER_EXTREMITY = "lower_extremity"
    HAND_FOOT = "hand_foot"
    PALM_SOLE = "palm_sole"
    NAIL = "nail"
    GENITAL = "genital"
    MUCOSA = "mucosa"

    @property
    def label(self) -> str:
        return self.replace("_", " " if self.endswith("extremity") else " or ").capitalize()


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    MIDLINE = "midline"


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"
    OTHER = "other"


class Ethnicity(StrEnum):
    HISPANIC = "hispanic"
    NON_HISPANIC = "non_hispanic"


class Geography(StrEnum):
    ABOVE_TROPIC_OF_CANCER = "above_tropic_of_cancer"
    BELOW_TROPIC_OF_CANCER = "below_tropic_of_cancer"


FindingGroup = Literal["common", "specific", "extra"]


@dataclass(frozen=True)
class Finding:
    name: str
    group: FindingGroup
    label: str
    definition: str


FINDINGS = (
    Finding(
        "blue_gray_ovoids",
        "common",
        "Blue-gray ovoids",
        "Separate, sharply outlined nests or globules in blue-gray or gray-brown, outside any "
        "melanocytic pattern.",
    ),
    Finding("pink_veil", "common", "Pink veil", "A pink or milky-red haze across some of the lesion."),
    Finding("vessels", "common", "Vessels", "Visible vessels within the lesion, whatever their shape."),
    Finding(
        "leaf_dirt_trails",
        "common",
        "Leaf-like areas or dirt trails",
        "Brown-gray leaf or spoke-wheel shapes, or specks strewn like dirt, without a network.",
    ),
    Finding("ulceration", "common", "Ulceration", "A broken surface: ulcer, erosion or crust."),
    Finding(
        "arborizing_telangiectasia",
        "specific",
        "Arborizing telangiectasia",
        "Red, in-focus vessels with tree-like branches.",
    ),
    Finding(
        "white_pink_areas",
        "specific",
        "White and pink areas",
        "White and pink zones without structure, adjoining or intermingled.",
    ),
    Finding(
        "semitranslucency", "specific", "Semitranslucency", "A smooth zone that looks like jelly or pearl."
    ),
    Finding(
        "purple_blotches",
        "specific",
        "Purple blotches",
        "Violet or purple patches or lacunes. Marker ink does not count.",
    ),
    Finding("pale_areas", "specific", "Pale areas", "Zones lighter than the skin around the lesion."),
    Finding(
        "majority_ulcer_crust_pink",
        "specific",
        "Mostly ulcer, crust and pink",
        "More than half of the lesion is ulcer or crust combined with pink.",
    ),
    Finding(
        "majority_pink_white",
        "specific",
        "Mostly pink and white",
        "More than half of the lesion is pink or white.",
    ),
    Finding(
        "pigment_network",
        "extra",
        "Pigment network",
        "A brown mesh, or globules or streaks in a melanocytic pattern.",
    ),
    Finding(
        "shiny_white_structures",
        "extra",
        "Shiny white structures",
        "Bright white patches, strands or short lines in polarised light. Scale and bubbles do not count.",
    ),
    Finding(
        "milia_comedo",
        "extra",
        "Milia or comedo openings",
        "Round whitish or yellow cysts, openings plugged with keratin, or ridges and fissures.",
    ),
    Finding(
        "keratin_scale",
        "extra",
        "Keratin or scale",
        "Scale, a whitish or yellow mass of keratin, or white rings around follicles.",
    ),
)
FindingName = StrEnum("FindingName", {finding.name: finding.name for finding in FINDINGS})  # type: ignore[misc]
# These point towards BCC whatever a small or unusual training table suggests.
CLASSIC_BCC_SIGNS = tuple(
    FindingName(name)
    for name in (
        "blue_gray_ovoids",
        "arborizing_telangiectasia",
        "semitranslucency",
        "ulceration",
        "leaf_dirt_trails",
        "shiny_white_structures",
    )
)
