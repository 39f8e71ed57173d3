import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.tables import diagnoses
from ml.tables.pathology import terms
from ml.tables.pathology.reading import LONGEST_WORDING, NeedsPerson, Reading, read_wording, wording_key
from ml.vocabulary import Pathology

SEEDED = settings(derandomize=True, max_examples=200, deadline=None, database=None)

# A wording, then its diagnoses and whichever of invasion, Breslow depth and margins it gives.
READ = """
Malignant melanoma, superficial spreading type, Breslow 0.8 mm | mel invasive 0.8
Melanoma in situ, lentigo maligna type | mel in_situ
MELANOMA IN-SITU | mel in_situ
In situ melanoma, margins clear | mel in_situ clear
Melanoma | mel
Melanoma, lentigo maligna type | mel
Lentigo maligna | mel in_situ
Lentigo maligna melanoma, Breslow thickness: 0,45mm | mel invasive 0.45
Lentigo maligna with microinvasion | mel invasive
Nodular melanoma, Breslow 4.2mm, ulcerated, 5 mitoses/mm2, pT4b | mel invasive 4.2
Invasive melanoma (Breslow depth 1.1 mm, Clark level IV), no ulceration, margins free | mel invasive 1.1 clear
Melanoma, Clark level V | mel invasive
Melanoma, Breslow at least 2 mm, transected at the base | mel invasive 2 involved
SSM, 0.6 mm thick, completely excised | mel invasive 0.6 clear
MM (Breslow's depth = .9 mm) | mel invasive 0.9
Acral lentiginous melanoma, tumour thickness 3 mm; deep margin involved | mel invasive 3 involved
Melanoma in situ, no evidence of invasion | mel in_situ
Melanoma in situ. No invasive melanoma identified. | mel in_situ
Melanoma in situ, Breslow N/A | mel in_situ
Non-invasive melanoma | mel in_situ
Melanoma in situ extending to the peripheral margin | mel in_situ involved
Melanoma in situ, peripheral margin 0.5 mm, deep margin 3 mm | mel in_situ close
Melanoma in situ, 5 mm from the nearest margin | mel in_situ clear
Melanoma in situ and invasive melanoma | mel invasive
Melanoma arising in a dysplastic naevus | mel+nv
Melanoma in situ arising within a pre-existing compound nevus | mel+nv in_situ
Compound naevus; melanoma in situ | mel+nv in_situ
Naevus with no atypia, melanoma in situ | mel+nv in_situ
Seborrhoeic keratosis. No dysplasia. Adjacent lentigo maligna. | mel+bkl in_situ
1. Intradermal naevus 2. Melanoma | mel+nv
Melanoma in situ and invasive SCC | mel+scc in_situ
Melanoma with vascular invasion | mel invasive
Metastatic melanoma | mel invasive
Residual melanoma in situ, margins clear | mel in_situ clear
No residual invasive melanoma; melanoma in situ present at the margin | mel in_situ involved
MIS | mel in_situ
Basal cell carcinoma, nodular type | bcc
Basal-cell carcinoma (superficial and nodular), incompletely excised | bcc involved
BCC, morphoeic, not completely excised | bcc involved
Nodular BCC - margins not involved | bcc clear
BCC, does not extend to the margins | bcc clear
BCC. Peripheral margins clear, deep margin positive | bcc involved
BCC, peripheral clear, deep involved | bcc involved
BCC, margins clear: no | bcc involved
BCC, margins involved: no | bcc clear
BCC, narrowly excised | bcc close
BCC, close to the deep margin | bcc close
BCC, margins clear by 0.3 mm | bcc close
BCC, margins <1mm | bcc close
BCC, margins cannot be assessed | bcc
Infiltrative BCC with no perineural invasion, excision complete | bcc clear
Skin, left cheek, punch biopsy: basal cell carcinoma | bcc
BCC at the base of the neck | bcc
BCC, margins: peripheral 2 mm, deep 0.5 mm | bcc close
BCC, margins uninvolved by carcinoma | bcc clear
Basosquamous carcinoma | bcc
Collision tumour: BCC and seborrhoeic keratosis | bcc+bkl
Scar, no residual melanoma. Incidental superficial BCC | bcc
Squamous cell carcinoma, well differentiated | scc
Moderately differentiated invasive SCC, depth 3 mm, margins negative for tumour | scc invasive clear
SCC, keratoacanthoma type | scc
Keratoacanthoma | scc
Invasive SCC arising in Bowen's disease | scc+akiec invasive
SCC in situ with focal invasion | scc+akiec invasive
Squamous cell carcinoma, in situ and invasive | scc+akiec invasive
Squamous cell carcinoma in situ (Bowen's disease) | akiec in_situ
SCC (Bowen\u2019s disease) | akiec in_situ
In-situ squamous cell carcinoma, no invasion seen | akiec in_situ
Intraepidermal carcinoma | akiec in_situ
Actinic keratosis, hypertrophic | akiec
Lichenoid actinic keratosis | akiec
Solar keratoses with moderate dysplasia, no evidence of invasive malignancy | akiec
Actinic keratosis, no evidence of malignancy | akiec
Merkel cell carcinoma | other_malignant
Dermatofibrosarcoma protuberans | other_malignant
Atypical fibroxanthoma | other_malignant
Kaposi's sarcoma | other_malignant
Extramammary Paget's disease | other_malignant
Dysplastic compound naevus with mild atypia | nv
Junctional dysplastic nevus with moderate cytologic atypia, margins clear | nv clear
Mildly dysplastic naevus | nv
Dysplastic naevus (mild) | nv
Dysplastic naevus, low grade | nv
Compound nevus with architectural disorder and mild to moderate atypia | nv
Atypical compound nevus | nv
Benign intradermal melanocytic naevus, completely excised | nv clear
Intra-dermal naevus, extends to the deep margin | nv involved
Compound naevus. No evidence of malignancy. | nv
Compound nevus, negative for melanoma | nv
Compound naevus without atypia | nv
Naevus; no dysplasia, atypia or malignancy | nv
Naevus, melanoma not identified | nv
Features consistent with a blue naevus | nv
Naevus, negative for atypia and malignancy | nv
Spitz naevus | nv
Pigmented spindle cell naevus of Reed | nv
Skin, right upper back, shave biopsy: - Compound nevus, 4 x 3 mm | nv
N\u00e6vus | nv
Seborrhoeic keratosis, irritated | bkl
Inflamed seborrheic keratosis (no atypia) | bkl
Basal cell papilloma | bkl
Solar lentigo | bkl
Lichen planus-like keratosis | bkl
Solar lentigo / seborrhoeic keratosis | bkl
Naevus and seborrhoeic keratosis | nv+bkl
Dermatofibroma, completely excised | df clear
Benign fibrous histiocytoma (dermatofibroma) | df
Capillary haemangioma | vasc
Pyogenic granuloma (lobular capillary hemangioma) | vasc
Epidermoid cyst, ruptured | other_benign
Fibroepithelial polyp | other_benign
Viral wart | other_benign
Sebaceous hyperplasia | other_benign
Neurofibroma | other_benign
Scar | other_benign
Benign skin, no evidence of malignancy | other_benign
Other benign: cyst | other_benign
No residual tumour | no_residual
No residual melanoma | no_residual
Scar only. No residual melanoma in situ identified. Margins clear. | no_residual clear
Wide local excision: scar tissue, no evidence of residual basal cell carcinoma | no_residual
Re-excision of melanoma: biopsy site changes, no residual tumour | no_residual
Melanoma re-excision, negative for residual melanoma | no_residual
Re-excision: dermal scar, no evidence of malignancy | no_residual
No residual melanoma; incidental intradermal naevus | no_residual+nv
"""
MAY_BE_CANCER = """
BCC?
?Melanoma
Naevus vs melanoma
Naevus or melanoma
Naevus/melanoma
Probable melanoma in situ
Suspicious for melanoma
Compound naevus, melanoma cannot be excluded
Naevus, melanoma not excluded
Naevus, r/o melanoma
Naevus mimicking melanoma
Not a melanoma
Non-melanoma skin cancer
SCC in situ, invasion cannot be ruled out
Naevus with no atypia and melanoma in situ
Severely dysplastic naevus
Dysplastic naevus with moderate to severe atypia
High-grade dysplastic nevus
Naevus with atypia
Atypical Spitz naevus
Atypical Spitz tumour
Atypical melanocytic proliferation
MELTUMP
Melanocytoma
Malignant blue naevus
Seborrhoeic keratosis with atypia
Seborrhoeic keratosis with mild atypia
Atypical dermatofibroma
Naevus and melanona
BCC and melanona
Basal cel carcinoma
Carcinoma
Lentigo, maligna
Naevus, Breslow 0.4 mm
Melanoma in situ, Breslow 0.4 mm
Melanoma, Breslow 0.1 cm
Melanoma, Breslow 0.8-1.0 mm
Melanoma, Breslow 800
Melanoma, margins see comment
Melanoma, margins clear except at one tip
Naevus with invasion
Naevus, in situ
Melanoma. No residual tumour.
Re-excision of melanoma, margins clear
Scar from previous melanoma
Left cheek: BCC. Back: naevus
Naevus (seen by Dr AK)
"""
FOR_A_PERSON = """
No evidence of malignancy
No melanoma
Other
See report
Pending
Insufficient for diagnosis
Probable naevus
Not a naevus
Not benign
Compound naevus, see comment
Compound naevus, re-excision advised
Naevus 8720/2
Naevus \u2192
Naevus, \u043c\u0435\u043b\u0430\u043d\u043e\u043c\u0430
Cellular blue naevus
Cutaneous horn
Re-excision: scar
No residual tumour, margins involved
"""
CASES = dict(line.split(" | ") for line in READ.strip().splitlines())
BENIGN = [
    wording for wording, read in CASES.items() if not Pathology(read.split()[0].split("+")[0]).is_cancer
]
CANCER_NAMES = [
    name.replace("_", " ") for kind, names in terms.NAMES.items() if kind.is_cancer for name in names.split()
]


def summary(reading):
    if isinstance(reading, NeedsPerson):
        return reading
    facts = "+".join(reading.diagnoses), reading.invasion, reading.breslow_mm and f"{reading.breslow_mm:g}"
    return " ".join(filter(None, (*facts, reading.margins)))


def is_loud(reading):
    return reading.may_be_cancer if isinstance(reading, NeedsPerson) else reading.diagnosis.is_cancer


@pytest.mark.parametrize(("wording", "expected"), CASES.items())
def test_a_wording_is_read(wording, expected):
    assert summary(read_wording(wording)) == expected
    assert summary(read_wording(f" {wording.upper()}.\n")) == expected


@pytest.mark.parametrize("wording", MAY_BE_CANCER.strip().splitlines())
def test_doubt_about_a_cancer_goes_to_a_person_and_says_so(wording):
    reading = read_wording(wording)
    assert isinstance(reading, NeedsPerson), reading
    assert reading.may_be_cancer


@pytest.mark.parametrize(
    "wording",
    ["", "naevus " * LONGEST_WORDING, *FOR_A_PERSON.strip().splitlines()],
    ids=lambda text: text[:40],
)
def test_nothing_is_benign_by_guess(wording):
    assert isinstance(read_wording(wording), NeedsPerson)


def test_the_reason_quotes_the_words_that_were_not_read():
    assert read_wording("Compound naevus, see comment") == NeedsPerson(
        'These words were not understood: "see comment".', may_be_cancer=False
    )


@pytest.mark.parametrize("pathology", Pathology)
def test_a_diagnosis_is_known_by_its_code_and_its_label(pathology):
    assert read_wording(pathology.value).diagnosis is read_wording(pathology.label).diagnosis is pathology


def test_the_names_in_milk10k_read_as_training_reads_them(shared_data):
    with (shared_data / "milk10k/MILK10k_Training_Supplement.csv").open() as file:
        names = {row["diagnosis_full"] for row in csv.DictReader(file)}
    labels = {name: label.diagnosis for name in names if (label := diagnoses.label_named(name))}
    assert len(labels) > 20
    assert {name: read_wording(name).diagnosis.model_class for name in labels} == labels


def test_wordings_that_differ_only_in_spelling_share_a_key():
    assert wording_key("Atypical  Spitz naevus.") == wording_key("atypical spitz NEVUS")
    assert wording_key("naevus") != wording_key("naevus?")


@SEEDED
@given(
    st.sampled_from(BENIGN),
    st.sampled_from(CANCER_NAMES),
    st.sampled_from([", ", "; ", ". ", " and ", " with ", "\n", " + ", " - "]),
    st.booleans(),
)
def test_a_cancer_beside_any_benign_wording_is_never_lost(benign, cancer, joint, cancer_first):
    assert is_loud(read_wording(joint.join([cancer, benign] if cancer_first else [benign, cancer])))


@SEEDED
@given(st.sampled_from(BENIGN), st.text("qxz\u0436\u764c", min_size=2, max_size=8), st.integers(0, 12))
def test_an_unknown_word_anywhere_in_a_benign_wording_goes_to_a_person(benign, unknown, position):
    words = benign.split()
    words.insert(position, unknown)
    assert isinstance(read_wording(" ".join(words)), NeedsPerson)


@SEEDED
@given(st.lists(st.sampled_from(sorted(set(READ.split()))) | st.text(max_size=3), max_size=12).map(" ".join))
def test_any_text_is_read_or_goes_to_a_person(wording):
    reading = read_wording(wording)
    if isinstance(reading, Reading) and not reading.diagnosis.is_cancer:
        assert not any(diagnosis.is_cancer for diagnosis in reading.diagnoses)
        assert (reading.invasion, reading.breslow_mm) == (None, None)
