"""The words of skin pathology reports, as `text.respelt` spells them. An underscore joins a phrase."""

from ml.vocabulary import Pathology

NAMES = {
    Pathology.MEL: "melanoma lentigo_maligna lentigo_maligna_melanoma hutchinsons_melanotic_freckle",
    Pathology.OTHER_MALIGNANT: "other_malignant other_malignancy malignant_other mal_oth "
    "merkel_cell_carcinoma merkel_cell_tumor neuroendocrine_carcinoma "
    "sebaceous_carcinoma adnexal_carcinoma eccrine_carcinoma "
    "apocrine_carcinoma mucinous_carcinoma trichilemmal_carcinoma pilomatrix_carcinoma metastatic_carcinoma "
    "adenoid_cystic_carcinoma adenocarcinoma porocarcinoma hidradenocarcinoma sarcoma angiosarcoma "
    "leiomyosarcoma liposarcoma fibrosarcoma dermatofibrosarcoma dfsp atypical_fibroxanthoma afx lymphoma "
    "mycosis_fungoides leukemia leukaemia pagets_disease paget_disease",
    Pathology.BCC: "bcc basal_cell_carcinoma basal_cell_ca basal_cell_cancer basal_cell_epithelioma "
    "basalioma basosquamous_carcinoma rodent_ulcer fibroepithelioma_of_pinkus",
    Pathology.SCC: "scc cscc sccka squamous_cell_carcinoma squamous_carcinoma squamous_cell_ca "
    "squamous_cell_cancer verrucous_carcinoma keratoacanthoma",
    Pathology.AKIEC: "akiec actinic_keratosis solar_keratosis solar_or_actinic_keratosis actinic_cheilitis "
    "actinic_keratosis_or_bowens",
    Pathology.NV: "nevus mole",
    Pathology.BKL: "bkl lplk seborrheic_keratosis seborrheic_wart seb_k seb_keratosis basal_cell_papilloma "
    "lentigo lentigines lichenoid_keratosis lichen_planus_like_keratosis benign_keratosis stucco_keratosis "
    "benign_keratosis_like_lesion clear_cell_acanthoma large_cell_acanthoma melanoacanthoma "
    "inverted_follicular_keratosis dermatosis_papulosa_nigra",
    Pathology.DF: "dermatofibroma fibrous_histiocytoma histiocytoma",
    Pathology.VASC: "vasc vascular vascular_lesion angioma hemangioma angiokeratoma pyogenic_granuloma "
    "venous_lake vascular_malformation lymphangioma campbell_de_morgan_spot",
    Pathology.OTHER_BENIGN: "other_benign benign_other benign_;_other ben_oth normal_skin "
    "cyst lipoma angiolipoma skin_tag "
    "acrochordon fibroepithelial_polyp squamous_papilloma wart verruca verruca_vulgaris verrucous_keratosis "
    "molluscum molluscum_contagiosum neurofibroma schwannoma neuroma fibroma angiofibroma fibrous_papule "
    "leiomyoma sebaceous_hyperplasia sebaceous_gland_hyperplasia sebaceous_adenoma sebaceoma "
    "nevus_sebaceous nevus_sebaceus sebaceous_nevus epidermal_nevus trichoepithelioma trichoblastoma "
    "trichilemmoma tricholemmoma trichofolliculoma pilomatricoma pilomatrixoma poroma syringoma "
    "hidrocystoma hidradenoma spiradenoma cylindroma glomus_tumor xanthogranuloma xanthoma xanthelasma "
    "chondrodermatitis chondrodermatitis_nodularis_helicis chondrodermatitis_nodularis porokeratosis "
    "melanotic_macule freckle ephelis dermatitis eczema psoriasis lichen_planus lichen_simplex_chronicus "
    "lichen_sclerosus prurigo_nodularis prurigo_nodule folliculitis rosacea granuloma_annulare "
    "foreign_body_granuloma infundibular_or_epidermal_cyst "
    "keloid comedo milium hematoma supernumerary_nipple accessory_nipple",
}
SCC_IN_SITU = (
    "bowens bowens_disease bowen_disease bowen_s_disease morbus_bowen sccis intraepidermal_carcinoma "
    "intraepithelial_carcinoma erythroplasia_of_queyrat"
)
SCARS = (
    "scar scarring scar_tissue cicatrix biopsy_site_changes biopsy_site_change biopsy_site_reaction "
    "surgical_site_changes"
)
# Each could be someone's initials or a surname, so it counts only in a wording that is read in full.
ABBREVIATIONS = {
    "melanoma": "mel mm ssm ssmm alm",
    "melanoma in situ": "mis mmis lm",
    "lentigo maligna melanoma": "lmm",
    "merkel cell carcinoma": "mcc",
    "keratoacanthoma": "ka",
    "actinic keratosis": "ak ack",
    "bowens": "iec bowen",
    "nevus": "nv nev idn",
    "seborrheic keratosis": "sk sek",
    "dermatofibroma": "df",
    "other benign": "inf",
}

# What may describe a benign diagnosis and leave it benign. Beside another, the same word goes to a person.
SUBTYPES = {
    Pathology.NV: "melanocytic compound junctional dermal intradermal congenital acquired common blue spitz "
    "reed spindle_cell combined dysplastic clark clarks halo recurrent recurrent_or_persistent persistent "
    "balloon_cell bap_1_deficient lentiginous papillomatous polypoid neurotized meyerson "
    "spilus miescher unna special_site architectural_disorder architectural_atypia maturation",
    Pathology.BKL: "solar actinic senile simple simplex ink_spot acanthotic hyperkeratotic reticulated "
    "adenoid clonal macular lichenoid",
    Pathology.DF: "cellular aneurysmal hemosiderotic epithelioid atrophic",
    Pathology.VASC: "cherry capillary lobular cavernous hobnail arteriovenous thrombosed spider senile",
    Pathology.OTHER_BENIGN: "epidermoid epidermal inclusion infundibular pilar trichilemmal sebaceous "
    "dermoid myxoid ruptured viral common filiform eccrine apocrine juvenile spongiotic lichenoid stasis "
    "hypertrophic dermal solitary",
}
# What may stand beside any diagnosis.
HARMLESS = (
    "benign pigmented inflamed irritated traumatized excoriated inflammation chronic solar_elastosis "
    "actinic_damage sun_damage sun_damaged fibrosis hyperkeratosis granulation_tissue foreign_body_reaction "
    "foreign_body_giant_cell_reaction reparative_changes consistent_with in_keeping_with diagnostic_of "
    "c_/_w type subtype variant pattern features appearances findings diagnosis dx final histology shows "
    "show showing is are was an the with within this there also only plus incidental background associated "
    "arising overlying underlying preexisting collision predominantly mainly focal focally seen identified "
    "present noted sections examined submitted tissue multiple two both excised removed reexcision wide "
    "local wider wle nos"
)
# What may describe a cancer. Other words beside one are allowed too, since they cannot make it benign.
CANCER_SUBTYPES = (
    "malignant nodular superficial spreading infiltrative infiltrating micronodular morpheaform morpheic "
    "sclerosing nodulocystic multifocal well moderately poorly differentiated lentiginous amelanotic "
    "desmoplastic hypertrophic bowenoid residual recurrent invasive in situ metastatic metastasis"
)

DOUBT = (
    r"\? query possible possibly possibility probable probably likely unlikely suspicious suspect "
    "suspected suspicion suggestive suggest suggests suggesting favor favors favored favoring cannot can_not "
    "could may might versus vs v or differential ddx uncertain unclear equivocal indeterminate inconclusive "
    "borderline concerning worrisome worrying rule ruled r_/_o exclude excluded pending awaiting awaited "
    "provisional preliminary second_opinion insufficient inadequate nondiagnostic mimic mimics mimicking "
    "simulating resembling bordering approaching short_of"
)
# Neither benign nor cancer, or a word for cancer that names none.
WARNINGS = (
    "severe severely high_grade melanocytoma meltump sampus stump iampus aimp spitzoid spitz_tumor "
    "atypical_spitz malignant maligna malignancy carcinoma metastasis metastatic"
)
# What a report may say is absent, besides a diagnosis.
FEATURES = (
    "atypia dysplasia malignancy cancer carcinoma tumor neoplasm neoplasia lesion disease invasion "
    "ulceration regression mitoses mitotic_figures mitotic_activity microsatellites satellites "
    "microsatellitosis metastasis pagetoid_spread malignant_change malignant_features malignant_cells "
    "atypical_features invasive_component in_situ_component melanocytic_proliferation involvement"
)
FEATURE_QUALIFIERS = (
    "significant cytologic cytological architectural melanocytic epithelial cellular atypical severe "
    "high_grade perineural lymphovascular vascular lymphatic dermal stromal invasive malignant in_situ "
    "residual remaining further recurrent"
)
