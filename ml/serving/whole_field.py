"""Reading a whole photo: its checks, its centre, and every other view that may hold something worse."""

from ml.photos.field import Box
from ml.photos.photo import Photo
from ml.photos.quality import quality_problems
from ml.schemas.assessment import ImageResult, Reason, Region
from ml.serving.image_model import ImageModel

# Text and drawings lie this far from the training images; no calibration image comes near.
NOT_SKIN_UNFAMILIARITY = 1.75
# A lesion scores a little differently in each view, and the highest score would refer many a harmless one.
# So a view that adds only plain skin counts only if it finds this many times the centre's risk.
PLAIN_VIEW_FACTOR = 2
# Below the first contrast there is no lesion. Up to the second there may be a pink cancer, at a high risk.
BARE_CONTRAST, FAINT_CONTRAST, FAINT_LESION_RISK = 0.07, 0.13, 0.2

NOT_DERMOSCOPY = Reason(
    code="not_dermoscopy",
    message="This does not look like a dermoscopic image. Photograph the lesion through a dermatoscope, "
    "in the middle of the frame.",
)
NO_LESION = Reason(
    code="no_lesion",
    message="No lesion can be seen. Retake the photo with the lesion in the middle. If it is there, but "
    "too faint to stand out, refer the case.",
)


def read_whole_field(model: ImageModel, photo: Photo) -> tuple[list[ImageResult], list[Reason]]:
    """The scores of each part that may decide the outcome, the centre first, or the reasons to retake."""
    if problems := quality_problems(photo):
        return [], problems
    centre = model.look_at(photo.view)
    if not centre.is_dermoscopy or centre.result.unfamiliarity > NOT_SKIN_UNFAMILIARITY:
        return [], [NOT_DERMOSCOPY]

    parts, assessed = [(photo.centre, centre.result)], [photo.centre]
    for view in photo.other_views:
        least_risk = PLAIN_VIEW_FACTOR * centre.quick_result.cancer_risk if view.adds_only_plain_skin else 0
        # A view may go unread only if it could not count, and the centre is far from being cleared.
        if least_risk > 1 and centre.result.cancer_risk > 1 / PLAIN_VIEW_FACTOR:
            continue
        assessed.append(view)
        if (look := model.look_at(view.pixels)).quick_result.cancer_risk >= least_risk:
            # The limits of familiarity are set on centre views, so a field is judged by its centre.
            unfamiliarity = (centre if view.field is photo.centre.field else look).result.unfamiliarity
            parts.append((view, look.result.model_copy(update={"unfamiliarity": unfamiliarity})))
    is_low_risk = all(result.cancer_risk < FAINT_LESION_RISK for _, result in parts)
    if photo.contrast < (FAINT_CONTRAST if is_low_risk else BARE_CONTRAST):
        return [], [NO_LESION]

    saw_everything = len(assessed) > len(photo.other_views)
    regions = [region_of(part.box, photo) for part in (photo.fields if saw_everything else assessed)]
    return [
        result.model_copy(update={"region": region_of(view.box, photo), "assessed_regions": regions})
        for view, result in parts
    ], []


def region_of(box: Box, photo: Photo) -> Region:
    shares = box.scaled(1 / photo.image.width, 1 / photo.image.height)
    return Region(**{edge: round(share, 4) for edge, share in shares._asdict().items()})
