"""The place that a submitted `bodySite` names."""

from contextlib import suppress

from app.features.ehr.elements import Concept
from app.fhir.incoming import code_in
from app.fhir.terminology import DICOM, SITE, SNOMED
from ml.tables.sites import Place, coded_place, read_place

_DICOM_SCHEMES = {
    SNOMED: "SCT",
    DICOM: "DCM",
    "http://purl.org/sig/ont/fma": "FMA",
}


def place_of(body_site: Concept) -> Place:
    """Everything understood in it, together. Raises ValueError rather than pass over a site."""
    places = [read_place(code_in(body_site, SITE))] if body_site.codes_in(SITE.url) else []
    for coding in body_site.coding:
        with suppress(ValueError):  # codings are translations of each other, so one is enough
            places.append(coded_place(_DICOM_SCHEMES.get(coding.system, ""), coding.code, coding.display))
    try:
        places += [read_place(body_site.text)] if body_site.text else []
    except ValueError:
        # The text may say more than a general code does, unless the sender chose one of ours.
        places = places if body_site.codes_in(SITE.url) else []
    place = Place.joining(places)
    if not places or place.is_vague:
        raise ValueError(
            "Name one site: in English, by a code of DICOM CID 4029, or by a code of "
            f"{SITE.url}: {', '.join(SITE.displays)}."
        )
    return place
