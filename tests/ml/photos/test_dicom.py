from datetime import date
from pathlib import Path

import numpy as np
import pytest
from pydicom import Dataset, dcmread, uid
from pydicom.data import get_testdata_file
from pydicom.sr.codedict import codes

from ml.photos.decode import MAX_BYTES, decode
from ml.photos.photo import DicomFacts, PhotoError
from ml.tables.spelling import today
from ml.vocabulary import Sex, Site
from tests.ml.photos.samples import dicom, difference, exif, lesion, saved

LESION = lesion(96, 64)
PIXELS = np.asarray(LESION)
BORN = date(2006, 6, 15)
NINE_YEARS_AGO = date(today().year - 9, 1, 1)


@pytest.mark.parametrize(
    "file",
    [
        dicom(LESION, syntax=uid.ImplicitVRLittleEndian),
        dicom(LESION, syntax=uid.DeflatedExplicitVRLittleEndian),
        dicom(LESION, syntax=uid.RLELossless),
        dicom(LESION, syntax=uid.JPEG2000Lossless, frame=saved(LESION, "JPEG2000", no_jp2=True)),
        dicom(LESION, PlanarConfiguration=1, PixelData=PIXELS.transpose(2, 0, 1).tobytes()),
        dicom(PIXELS.astype(np.uint16) * 257),
        dicom(PIXELS.astype(np.uint16) * 16, BitsStored=12, HighBit=11),
        dicom(np.stack([PIXELS, PIXELS[::-1]])),
        b"II*\0" + dicom(LESION)[4:],
    ],
    ids=["implicit", "deflated", "rle", "jpeg 2000", "planar", "16 bits", "12 bits", "frames", "preamble"],
)
def test_lossless_encodings_give_the_exact_pixels(file):
    assert decode(file).image == LESION


def test_ybr_is_converted_once():
    assert difference(decode(dicom(LESION.convert("YCbCr"), "YBR_FULL")).image, LESION) < 1.5


@pytest.mark.parametrize(("stated", "keep_rgb"), [("YBR_FULL_422", False), ("RGB", False), ("RGB", True)])
def test_a_wrapped_jpeg_decodes_as_the_jpeg_does(stated, keep_rgb):
    jpeg = saved(LESION, "JPEG", keep_rgb=keep_rgb)
    file = dicom(LESION, syntax=uid.JPEGBaseline8Bit, frame=jpeg, PhotometricInterpretation=stated)
    assert decode(file).image == decode(jpeg).image


@pytest.mark.parametrize(
    "options", [{"subsampling": 2}, {"subsampling": 0}, {"exif": exif({0x10F: "Camera"})}]
)
def test_a_cameras_jpeg_keeps_its_colours_under_an_rgb_tag(options):
    jpeg = saved(LESION, "JPEG", **options)
    without_jfif = jpeg[:2] + jpeg[4 + int.from_bytes(jpeg[4:6]) :]
    assert b"JFIF" not in without_jfif
    assert decode(dicom(LESION, syntax=uid.JPEGBaseline8Bit, frame=without_jfif)).image == decode(jpeg).image


def pydicom_sample(name):
    return Path(get_testdata_file(name, download=False))


def test_the_tag_decides_for_a_jpeg_that_says_nothing_of_its_colours():
    file = pydicom_sample("SC_jpeg_no_color_transform.dcm")
    assert difference(decode(file.read_bytes()).image, dcmread(file).pixel_array) == 0


def test_a_jpeg_2000_with_more_tile_parts_than_it_announces_is_read():
    image = decode(pydicom_sample("GDCMJ2K_TextGBR.dcm").read_bytes()).image
    # The stems of the letters in the words red, green and blue.
    assert [image.getpixel(at) for at in ((36, 85), (37, 172), (36, 270))] == [
        (255, 0, 0),
        (0, 255, 0),
        (0, 0, 255),
    ]


def test_monochrome_keeps_its_polarity():
    green = PIXELS[..., 1]
    assert decode(dicom(255 - green, "MONOCHROME1")).image == decode(dicom(green, "MONOCHROME2")).image


def test_a_palette_gives_its_colours():
    indexed = LESION.quantize()
    colours = np.reshape(indexed.getpalette(), (256, 3)).astype("<u2") * 257
    tags = {}
    for name, table in zip(("Red", "Green", "Blue"), colours.T, strict=True):
        tags[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tags[f"{name}PaletteColorLookupTableData"] = table.tobytes()
    assert decode(dicom(indexed, "PALETTE COLOR", **tags)).image == indexed.convert("RGB")


def region(meaning, code="", scheme="SCT"):
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = code, scheme, meaning
    return [item]


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize(
    ("tags", "facts"),
    [
        ({}, DicomFacts()),
        ({"PatientID": "", "PatientSex": "", "PatientAge": "", "BodyPartExamined": "SKIN"}, DicomFacts()),
        (
            {"PatientID": "A-17", "PatientAge": "067Y", "PatientSex": "M", "BodyPartExamined": "SCALP"},
            DicomFacts("A-17", 67, Sex.MALE, Site.HEAD_NECK),
        ),
        ({"PatientAge": "018M"}, DicomFacts(age=1)),
        ({"PatientAge": "003W"}, DicomFacts(age=0)),
        ({"PatientID": "-1", "PatientBirthDate": "00000000"}, DicomFacts()),
        ({"PatientAge": "999Y"}, DicomFacts(unreadable=("age",))),
        ({"PatientBirthDate": "02/03/2017"}, DicomFacts(unreadable=("age",))),
        ({"PatientBirthDate": "2017", "PatientAge": "9 years"}, DicomFacts(age=9)),
        ({"PatientBirthDate": "20060615", "StudyDate": "20240614"}, DicomFacts(age=17, birth_date=BORN)),
        ({"PatientBirthDate": "2006/06/15", "SeriesDate": "20240615"}, DicomFacts(age=18, birth_date=BORN)),
        (
            {
                "PatientBirthDate": "20060615",
                "AcquisitionDateTime": "20160701101500.1+0100",
                "PatientAge": "040Y",
            },
            DicomFacts(age=10, birth_date=BORN),
        ),
        ({"PatientBirthDate": f"{NINE_YEARS_AGO:%Y%m%d}"}, DicomFacts(age=9, birth_date=NINE_YEARS_AGO)),
        (
            {"PatientBirthDate": f"{NINE_YEARS_AGO:%Y%m%d}", "StudyDate": "19000101"},
            DicomFacts(age=9, birth_date=NINE_YEARS_AGO),
        ),
        ({"PatientBirthDate": "unknown", "StudyDate": "20240615"}, DicomFacts()),
        ({"BodyPartExamined": "FUSSSOHLE"}, DicomFacts(unreadable=("site",))),
        ({"AnatomicRegionSequence": region("", "1")}, DicomFacts(unreadable=("site",))),
        (
            {"BodyPartExamined": "BACK", "AnatomicRegionSequence": region("Sole")},
            DicomFacts(unreadable=("site",)),
        ),
        (
            {"AnatomicRegionSequence": region("Ferse", codes.cid4029.SkinOfHeel.value)},
            DicomFacts(site=Site.PALM_SOLE),
        ),
        (
            {"BodyPartExamined": "FOOT", "AnatomicRegionSequence": region("Skin of sole of foot")},
            DicomFacts(site=Site.PALM_SOLE),
        ),
    ],
)
def test_tags_become_facts(tags, facts):
    assert decode(dicom(LESION, **tags)).dicom == facts


def test_other_formats_have_no_facts():
    assert decode(saved(LESION, "PNG")).dicom is None


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"PixelData": None, "Rows": None}, "no_image"),
        ({"syntax": uid.MPEG2MPML, "frame": b"film"}, "unsupported_format"),
        ({"syntax": uid.JPEGLSLossless, "frame": b"\xff\xd8\xff\xf7"}, "unsupported_format"),
    ],
)
def test_a_refusal_names_its_cause(options, code):
    with pytest.raises(PhotoError) as raised:
        decode(dicom(LESION, **options))
    assert raised.value.code == code


def test_a_small_file_cannot_inflate_past_the_limit():
    file = dicom(LESION, syntax=uid.DeflatedExplicitVRLittleEndian, PixelData=bytes(MAX_BYTES))
    with pytest.raises(PhotoError, match="larger than 50 MB"):
        decode(file)


def test_a_frame_cannot_be_larger_than_the_tags_say():
    frame = saved(lesion(192, 128), "JPEG2000", no_jp2=True)
    with pytest.raises(PhotoError, match="damaged"):
        decode(dicom(LESION, syntax=uid.JPEG2000Lossless, frame=frame))
