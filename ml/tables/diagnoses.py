"""Diagnoses as clinicians and the public data sets spell them."""

from functools import lru_cache
from typing import NamedTuple

from ml.tables.spelling import normalise
from ml.vocabulary import CANCERS, Diagnosis


class Label(NamedTuple):
    diagnosis: Diagnosis | None  # None outside the eight classes
    malignant: bool | None  # needs treatment, as in "cancer risk"; None if not stated


_SPELLINGS = {
    Diagnosis.MEL: "mm mis lmm ssm melanoma_in_situ lentigo_maligna lentigo_maligna_melanoma",
    Diagnosis.BCC: "basalioma basal_cell_cancer basal_cell_epithelioma",
    Diagnosis.SCC: "sccka cscc squamous_cell_cancer keratoacanthoma",
    Diagnosis.AKIEC: "ak ack iec sccis actinic_keratosis actinic_keratoses solar_keratosis bowen bowens "
    "solar_or_actinic_keratosis bowen_disease bowens_disease bowen_s_disease intraepithelial_carcinoma "
    "intraepidermal_carcinoma scc_in_situ squamous_cell_carcinoma_in_situ "
    "squamous_cell_carcinoma_in_situ_bowens_disease",
    Diagnosis.NV: "nev naevus nevi naevi mole",
    Diagnosis.BKL: "sk sek lplk seborrheic_keratosis seborrhoeic_keratosis solar_lentigo ink_spot_lentigo "
    "lichenoid_keratosis lichen_planus_like_keratosis benign_keratosis_like_lesion "
    "benign_keratosis_like_lesions pigmented_benign_keratosis clear_cell_acanthoma",
    Diagnosis.DF: "benign_fibrous_histiocytoma",
    Diagnosis.VASC: "vascular vascular_lesions angioma hemangioma haemangioma angiokeratoma "
    "pyogenic_granuloma",
}
# Subtypes that leave the class as it is. Any other word ("no", "versus", "possible") is refused, not dropped.
_SUBTYPES = {
    Diagnosis.MEL: "malignant invasive in situ nodular superficial spreading acral lentiginous amelanotic "
    "desmoplastic metastasis metastatic",
    Diagnosis.BCC: "nodular superficial infiltrative infiltrating micronodular morpheaform morphoeic "
    "sclerosing pigmented",
    Diagnosis.SCC: "invasive well moderately poorly differentiated",
    Diagnosis.AKIEC: "pigmented hypertrophic",
    Diagnosis.NV: "benign melanocytic compound junctional dermal intradermal congenital blue spitz reed "
    "acral combined dysplastic atypical clark halo spilus recurrent or persistent balloon cell bap 1 "
    "deficient",
    Diagnosis.BKL: "pigmented irritated inflamed",
    Diagnosis.VASC: "cherry hobnail",
}
_NAMES = {
    diagnosis: {diagnosis.value, normalise(diagnosis.label), *spellings.split()}
    for diagnosis, spellings in _SPELLINGS.items()
}
_QUALIFIERS = {
    diagnosis: {"nos", "cutaneous", *_SUBTYPES.get(diagnosis, "").split()} for diagnosis in Diagnosis
}
_OUTSIDE = {"mal_oth": True, "other_malignant": True, "other_malignancy": True, "malignant_other": True}
_OUTSIDE |= {"ben_oth": False, "inf": False, "other_benign": False, "benign_other": False}


@lru_cache(maxsize=1024)
def label_named(name: str) -> Label | None:
    """None if the name is not recognised, or is in doubt."""
    if "?" in name:
        return None
    key = normalise(name)
    for diagnosis, names in _NAMES.items():
        core = "_".join(word for word in key.split("_") if word not in _QUALIFIERS[diagnosis])
        if key in names or core in names:
            return Label(diagnosis, diagnosis in CANCERS)
    for outside, malignant in _OUTSIDE.items():
        if key == outside or (key.startswith(f"{outside}_") and outside.startswith("other")):
            return Label(None, malignant)
    return Label(None, None) if key == "unk" or key.split("_")[0] == "other" else None


def read_label(name: str) -> Label:
    if label := label_named(name):
        return label
    raise ValueError(
        f'is not a known diagnosis; use one of {", ".join(Diagnosis)}, or "other benign", "other malignant" '
        'or "other"'
    )
