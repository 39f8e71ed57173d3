"""A diagnosis in the product's own code, with SNOMED CT and ICD-10 where they say the same.

docs/fhir.md names the source of each code. A class that mixes diagnoses has no translation.
"""

from app.chart.schemas.cases import CaseView
from app.fhir.elements import Json
from app.fhir.terminology import DIAGNOSIS, SNOMED
from ml.vocabulary import Invasion, Pathology, Site

ICD_10 = "http://hl7.org/fhir/sid/icd-10"
_SNOMED = {
    Pathology.MEL: ("93655004", "Malignant melanoma of skin"),
    Pathology.BCC: ("254701007", "Basal cell carcinoma of skin"),
    Pathology.SCC: ("254651007", "Squamous cell carcinoma of skin"),
    Pathology.NV: ("400096001", "Melanocytic nevus"),
}
# A melanoma or SCC is in another category while it is in situ, so it has none until histology says which.
_ICD_CATEGORIES = {
    (Pathology.MEL, Invasion.INVASIVE): "C43",
    (Pathology.MEL, Invasion.IN_SITU): "D03",
    (Pathology.BCC, Invasion.INVASIVE): "C44",
    (Pathology.BCC, None): "C44",
    (Pathology.SCC, Invasion.INVASIVE): "C44",
    (Pathology.SCC, Invasion.IN_SITU): "D04",
    (Pathology.AKIEC, Invasion.IN_SITU): "D04",
    (Pathology.NV, None): "D22",
    (Pathology.DF, None): "D23",
}
_ICD_SITES = {Site.TRUNK: "5", Site.UPPER_EXTREMITY: "6", Site.LOWER_EXTREMITY: "7"}
_OUTSIDE_THE_SKIN_CATEGORIES = (Site.GENITAL, Site.MUCOSA)


def diagnosis_concept(diagnosis: str, site: Site | None) -> Json:
    """For a prediction or an impression, which never gets an ICD code."""
    built = DIAGNOSIS.concept(diagnosis)
    if site is not Site.MUCOSA and (snomed := _SNOMED.get(Pathology(diagnosis))):
        built["coding"].append({"system": SNOMED, "code": snomed[0], "display": snomed[1]})
    return built


def histology_concept(diagnosis: Pathology, case: CaseView) -> Json:
    """The diagnosis may come from another case of the lesion, and then its invasion is not known here."""
    results = [result for result in case.specimens if result.diagnosis is diagnosis]
    stated = {Invasion.INVASIVE if result.breslow_mm else result.invasion for result in results}
    invasion = (
        Invasion.INVASIVE if Invasion.INVASIVE in stated else stated.pop() if len(stated) == 1 else None
    )
    site, built = case.lesion.site, diagnosis_concept(diagnosis, case.lesion.site)
    if (category := _ICD_CATEGORIES.get((diagnosis, invasion))) and site not in _OUTSIDE_THE_SKIN_CATEGORIES:
        place = _ICD_SITES.get(site, "9") if site else "9"
        built["coding"].append({"system": ICD_10, "code": f"{category}.{place}"})
    return built
