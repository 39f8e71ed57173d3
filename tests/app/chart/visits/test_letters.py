import io

import pytest
from pypdf import PdfReader

from app.chart.letters import fonts
from tests.app.desk import Desk, in_days
from tests.app.visiting import Visiting
from tests.samples import picture
from tests.scripted import scripted_picture

NAMES = "Łukasz Иванов Νίκος محمد שרה प्रिया அருண் সুমন สมชาย 李明 さくら 민준 ሰላም Արամ ნინო"
ALLERGY = "A long story. " * 100 + "Allergic to lidocaine."


@pytest.fixture
def database_url():
    return None


def pages_of(visit, name="letter"):
    return PdfReader(
        io.BytesIO(visit.client.get(f"{visit.path}/{name}.pdf").raise_for_status().content)
    ).pages


def text_of(visit, name="letter"):
    return " ".join(word for page in pages_of(visit, name) for word in page.extract_text().split())


def test_one_letter_holds_every_lesion_worst_first_and_whole_notes(visit):
    head = {"name": "Harbour Skin Clinic", "contact": "1 Quay Street\n555 0100"}
    visit.client.put("/api/v1/letterhead", json=head).raise_for_status()
    assert visit.client.put("/api/v1/letterhead/logo", files={"logo": b"text"}).status_code == 422
    visit.client.put("/api/v1/letterhead/logo", files={"logo": picture()}).raise_for_status()
    visit.lesion(region="Left scapula")
    visit.plan(visit.lesion("suspicious", region="Nape"), "excise", note=ALLERGY)
    visit.discharge()
    assert "Draft, not signed" in text_of(visit)
    visit.sign(note="Seen with her son.").raise_for_status()

    text, pages = text_of(visit), pages_of(visit)
    assert text.startswith("Harbour Skin Clinic 1 Quay Street")
    assert text.index("Lesion 2: Nape") < text.index("Lesion 1: Left scapula")
    assert all(words in text for words in ("Allergic to lidocaine.", "Seen with her son.", "Signed by"))
    assert "Draft" not in text
    assert all("Ada Byron, A-17, born 10 Dec 1961" in page.extract_text() for page in pages)
    assert len({image.data for page in pages for image in page.images}) == 3


def test_the_patient_is_reassured_only_of_what_stands_as_harmless(clinic, visit):
    desk = Desk(clinic, visit.client)
    mole = visit.lesion(region="Left scapula")
    visit.plan(visit.lesion("suspicious", region="Nape"), "monitor", recall_on=in_days(90), note="Private.")
    visit.discharge()
    visit.sign().raise_for_status()
    text = text_of(visit, "patient-letter")
    assert all(
        words in text
        for words in (
            "This spot looks harmless",
            "might be a skin cancer",
            "see it again around",
            "What to watch for",
        )
    )
    assert not any(words in text for words in ("Private", "%", "model"))

    desk.do(mole["id"], "histology", diagnosis="mel")
    text = text_of(visit, "patient-letter")
    assert "The laboratory found melanoma" in text
    assert not any(words in text for words in ("This spot looks harmless", "no further appointment"))


def test_any_script_prints(api):
    assert fonts.printable(NAMES) == NAMES
    assert fonts.printable("a\U000f0000") == "a[U+F0000]"
    visit = Visiting(api(), name=NAMES)
    visit.lesion()
    visit.sign(note=NAMES, accept_gaps=True).raise_for_status()
    text = text_of(visit)
    assert all(name in text for name in ("Łukasz", "Иванов", "李明", "さくら", "민준", "ሰላም"))


def test_advice_fits_the_diagnosis(clinic, api):
    client = api()

    def case(**probabilities):
        return client.post("/api/v1/cases", files={"image": scripted_picture(**probabilities)}).json()

    melanoma, keratosis, either = case(mel=0.98), case(akiec=0.98), case(akiec=0.7, mel=0.2)
    for part in ("standing", "assessment"):
        assert "Do not freeze" in melanoma[part]["advice"]
        assert "Consider cryotherapy" in keratosis[part]["advice"]
        assert either[part]["advice"].startswith("Melanoma is also possible. Consider prompt excision")
    doubted = Desk(clinic, client).do(keratosis["id"], "impressions", diagnosis="mel")
    assert "cryotherapy" not in doubted["standing"]["advice"]
