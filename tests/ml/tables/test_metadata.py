import pytest

from ml.schemas.presentation import Presentation
from ml.tables.metadata import read_presentations
from ml.tables.reader import TableError
from ml.tables.spelling import today
from ml.vocabulary import FINDINGS

LEVELS = ",".join(f"anatom_site_{level}" for level in range(1, 6))


def read(text):
    return read_presentations(text.encode())


def test_every_field_is_read():
    text = (
        "File name;Age;Gender;Skin type;Ethnicity;Geography;Site;Size (mm);"
        "Vessels;Pink veil;Ulceration;Changed\n"
        "photos\\a.1.JPG;67,5 years;M;III;Non-Hispanic;above tropic of cancer;Nose;6,5 mm;yes;no;;yes\n"
        "b.2\n"
    )
    patient = {"age": 67, "sex": "male", "fitzpatrick": 3, "ethnicity": "non_hispanic"}
    assert read(text) == {
        "a.1": Presentation(
            patient=patient | {"geography": "above_tropic_of_cancer"},
            lesion={"site": "head_neck", "size_mm": 6.5},
            findings={"vessels": True, "pink_veil": False},
            concern={"changing": True},
        ),
        "b.2": Presentation(),
    }


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda finding: finding.name)
def test_a_finding_is_known_by_name_or_label_and_not_ignored_when_misspelt(finding):
    for heading in (finding.name, finding.label):
        assert read(f'image_id,"{heading}"\na,1\n')["a"].findings == {finding.name: True}
    with pytest.raises(TableError, match=f'looks like "{finding.name}"'):
        read(f"image_id,{finding.name[:2]}{finding.name[3:]}\na,1\n")


@pytest.mark.parametrize(
    "heading",
    ["blue_grey_ovoids", "ulcer", "has_ulceration", "arborizing_vessels", "bleding", "fitzpatrik", "size_cm"],
)
def test_a_column_that_resembles_a_field_is_an_error(heading):
    with pytest.raises(TableError, match=f'column "{heading}": This looks like'):
        read(f"image_id,{heading}\na,1\n")


def test_other_columns_are_ignored():
    headings = "notes,patient_name,lesion_type,malignancy,side,stage,dataset,MONET_ulceration_crust,mel_ulcer"
    assert read(f"image_id,{headings},skin_tone_class\na,1,1,1,1,1,1,1,1,1,5\n") == {"a": Presentation()}


def test_age_zero_is_unknown_in_ham10000_and_an_infant_elsewhere():
    own = read("image_id,age\nISIC_0030000,0\nbaby,0\n")
    assert (own["ISIC_0030000"].patient.age, own["baby"].patient.age) == (None, 0)
    published = read("lesion_id,image_id,dx,dx_type,age,sex,localization\nH,a,nv,histo,0.0,unknown,unknown\n")
    assert published == {"a": Presentation()}


def test_the_archives_special_site_refines_the_general_one():
    rows = read("isic_id,anatom_site_general,anatom_site_special\na,upper extremity,nail NOS\nb,head/neck,\n")
    assert [row.lesion.site for row in rows.values()] == ["nail", "head_neck"]


def test_a_repeated_row_is_harmless():
    assert list(read("image_id,age\na,40\na.jpg,40.0\n")) == ["a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image_id,age\na,40\na,41\n", 'Row 3: "a" is also in row 2'),
        ("image_id,age\n,40\n", 'Row 2, column "image_id": The cell is empty'),
        ("image_id,Age\na,400\n", 'Row 2, column "Age": "400" should be less than or equal to 130'),
        ("image_id,age\na,-0.5\n", "greater than or equal to 0"),
        ("image_id,size_mm\na,2 cm\n", "not a number"),
        ("image_id,sex\na,1\n", "not one of female, male, other"),
        ("image_id,site\na,plam\n", "not a known site"),
    ],
)
def test_an_error_names_the_place_and_the_cause(text, message):
    with pytest.raises(TableError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("heading", "meant"),
    [
        ("Year of birth", "age"),
        ("Phototype", "fitzpatrick"),
        ("Site drawn on map", "site"),
        ("Recent change", "changing"),
        ("Impression", "suspects_malignancy"),
    ],
)
def test_a_column_that_could_refer_the_case_is_not_silently_dropped(heading, meant):
    with pytest.raises(TableError, match=f'looks like "{meant}"'):
        read_presentations(f"image_id,{heading}\na,1\n".encode())


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Age,Patient age", "45,9"),
        ("age,age_approx", "45,10"),
        ("Fitzpatrick,Skin type", "II,VI"),
        ("Site,Location", "back,sole"),
        ("Sex,Gender", "f,m"),
        ("size_mm,Diameter", "6,16"),
        ("Changing,Changed", "no,yes"),
        ("vessels,bleeding,bleeds", "1,1,0"),
    ],
)
def test_two_columns_for_one_field_must_not_contradict_each_other(headings, cells):
    (first, second), (one, other) = headings.split(",")[-2:], cells.split(",")[-2:]
    with pytest.raises(TableError) as refusal:
        read(f"image_id,{headings}\nz\na,{cells}\n")
    assert refusal.value.message.startswith(
        f'Row 3, column "{second}": "{other}" contradicts "{one}" under "{first}".'
    )


def test_two_columns_must_not_name_different_images():
    assert list(read("image_id,filename\na,photos/A.jpg\n,b.jpg\n")) == ["a", "b"]
    with pytest.raises(TableError, match=r'"2.jpg" contradicts "1" under "image_id"'):
        read("image_id,filename\n1,2.jpg\n")


@pytest.mark.parametrize(
    ("twice", "once"),
    [
        ("age,patient_age\na,,9", "age\na,9"),
        ("age,age_approx\na,17,20", "age\na,17"),
        ("age,dob\na,40,1985-01-01", "age\na,40"),
        ("fitzpatrick,skin_type\na,5,V", "fitzpatrick\na,5"),
        ("changing,changed\na,n/a,yes", "changing\na,yes"),
        ("site,location\na,lower extremity,left sole", "site\na,palm_sole"),
        ("anatom_site_general,anatom_site_1\na,oral/genital,Anogenital region", "site\na,mucosa"),
        ("site,location\na,nose,Room 4", "site\na,nose"),
    ],
)
def test_a_second_column_fills_a_gap_or_narrows_the_first(twice, once):
    assert read(f"image_id,{twice}") == read(f"image_id,{once}")


def test_a_year_of_birth_is_not_dropped_from_a_row_without_an_age():
    with pytest.raises(TableError, match='Row 2, column "Born": This looks like an age'):
        read("image_id,age,Born\na,,2020\n")


@pytest.mark.parametrize(
    ("headings", "cells", "age"),
    [
        ("age,age_unit", "30,months", 2),
        ("Age,Age units", "30,Y", 30),
        ("age,age_unit", "30,", 30),
        ("Age (months)", "215", 17),
        ("Age in months", "216", 18),
        ("age,age_days", ",400", 1),
        ("Age (weeks)", "20 wks", 0),
        ("Age (y)", "44", 44),
        ("age", "30 months", 2),
        ("age", "2y 11m", 2),
        ("age", "67 y/o", 67),
        ("age", "9-year-old", 9),
        ("DOB,Photo date", "2006-06-15,2024-06-14", 17),
        ("Date of birth,Photo date", "15-Jun-06,2024-06-15", 18),
        ("DOB", f"{today().year - 9}-01-01", 9),
        ("age_approx,DOB,photo_date", "20,2007-01-01,2024-06-01", 17),
    ],
)
def test_an_age_is_read_in_its_unit_or_from_a_birth_date(headings, cells, age):
    assert read(f"image_id,{headings}\na,{cells}")["a"].patient.age == age


@pytest.mark.parametrize(
    ("headings", "cells", "message"),
    [
        ("age,unit", "30,months", 'looks like "age_unit"'),
        ("age,age_unit", "30,lunar", "not one of years, months"),
        ("age,age_unit", "30 years,months", "is not in months"),
        ("age,age_months", "40,30", "contradicts"),
        ("age", "6/12", "not a number"),
        ("age", "30 mnoths", "not a number"),
        ("age,dob", f"40,{today().year - 9}-01-01", "contradicts the age"),
        ("dob", "2999-01-01", "in the future"),
        ("dob", "1800-01-01", "less than or equal to 130"),
        ("site,site_detail", "foot,on the wotsit", "not a known site"),
        ("site,location", "foot,sole by the wotsit", "not a known site"),
        ("site", "inner", "not a known site"),
        ("site,remarks", "left foot,sole\nb,back,itchy\nc,back,new", 'looks like "site"'),
    ],
)
def test_an_age_or_site_that_is_given_is_never_passed_over(headings, cells, message):
    with pytest.raises(TableError, match=message):
        read(f"image_id,{headings}\na,{cells}")


@pytest.mark.parametrize(
    ("headings", "cells", "site"),
    [
        ("site,site_detail", "left foot,sole", "palm_sole"),
        ("Site,Subsite", "lower lip,inner", "mucosa"),
        ("Body location,Site 2", "right thumb,nail fold", "nail"),
        ("site,study_site", "back,Leeds", "trunk"),
        (LEVELS, "Lower extremity,Foot,Sole of foot,Arch of foot,", "palm_sole"),
        (LEVELS, "Anogenital region,Genital region,Vagina,,", "mucosa"),
        (LEVELS, "Head and neck,Head,Face,Oral region,Upper lip", "head_neck"),
        (LEVELS, "Upper extremity,Shoulder,Posterior shoulder,,", "upper_extremity"),
        (LEVELS, "Lower extremity,Thigh,Lateral thigh,Hip,", "lower_extremity"),
        (LEVELS, "Trunk,Anterior trunk,Anterior chest,Breast,Axillary tail of breast", "trunk"),
    ],
)
def test_all_site_columns_are_read_together(headings, cells, site):
    assert read(f"image_id,{headings}\na,{cells}")["a"].lesion.site == site
