import io

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import update

from app.chart.cases.heat_maps import overlay_png
from app.chart.models import CaseAssessment, HeatMap
from ml.photos.decode import decode
from tests.app.arranged import arranged_case
from tests.samples import encoded, picture


@pytest.mark.parametrize("size", [(600, 450), (450, 600)])
def test_the_overlay_has_the_photos_shape_and_marks_the_right_place(size):
    grid = np.zeros((7, 7), np.float32)
    grid[1, 5] = 1
    photo = decode(picture(size=size))
    overlay = np.asarray(Image.open(io.BytesIO(overlay_png(grid, photo.centre.box, photo))))
    scale = overlay.shape[1] / size[0]
    assert overlay.shape[0] == size[1] * scale
    strength = overlay[..., 3] * (overlay[..., 2] == 255)
    row, column = np.argwhere(strength == strength.max()).mean(axis=0) / scale
    expected = (np.array(size) - 450) / 2 + np.array([5.5, 1.5]) * 450 / 7
    assert (column, row) == pytest.approx(tuple(expected), abs=2)


def test_a_map_is_drawn_once_and_says_if_another_model_assessed(clinic, api):
    client = api()
    case_id = arranged_case(clinic, client.actor, "suspicious")
    url, page = f"/api/v1/cases/{case_id}/heat-map", f"/cases/{case_id}"
    drawn = client.get(url)
    assert (Image.open(io.BytesIO(drawn.content)).mode, drawn.headers["Same-Model"]) == ("RGBA", "true")
    assert "Another one made the assessment" not in client.get(page).text
    kept = encoded(Image.new("RGBA", (4, 3)), "PNG")
    with clinic.db.write() as session:
        result = session.query(CaseAssessment).one().result.model_copy(update={"model_version": "old"})
        session.execute(update(CaseAssessment).values(model_version="old", result=result))
        session.execute(update(HeatMap).values(png=kept))
    again = client.get(url)
    assert (again.content, again.headers["Same-Model"]) == (kept, "false")
    assert again.headers["Blank"] == "true"
    assert "Another one made the assessment" in client.get(page).text


def test_an_image_that_the_model_did_not_read_has_no_map(clinic, api):
    client = api()
    case_id = arranged_case(clinic, client.actor, "retake")
    assert client.get(f"/api/v1/cases/{case_id}/heat-map").json()["code"] == "not_assessed"
    assert "heat-map" not in client.get(f"/cases/{case_id}").text
