from app.features.models.card import card_html
from ml.serving.model_card import model_card
from tests.app.features.models.arranging import STRICT, set_thresholds
from tests.scripted import scripted_bundle


def test_a_clinician_reads_the_card_and_learns_when_the_clinics_thresholds_differ(api, browser_client):
    assert api().get("/api/v1/model").json()["card"] == model_card(scripted_bundle())
    clinician, warning = browser_client(), "has set its own thresholds"
    assert warning not in clinician.get("/model-card").text
    set_thresholds(api("admin"), STRICT)
    assert warning in clinician.get("/model-card").text


def test_a_bundles_text_stays_text():
    html = card_html(
        "# Title\n\n<script>x</script> ![a](//other/a.png) [b](javascript:x)\n\n| n |\n|--:|\n| 1 |"
    )
    assert '<td class="number">1</td>' in html
    for markup in ("<h1", "<script", "<img", 'href="javascript', "style="):
        assert markup not in html
