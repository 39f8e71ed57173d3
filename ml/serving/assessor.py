"""One assessment: check the photo, run the image model and the BCC network, fuse them and decide."""

import logging

import numpy as np
from numpy.typing import NDArray

from ml.photos.field import Box
from ml.photos.photo import Photo
from ml.photos.quality import quality_problems
from ml.schemas.assessment import Assessment, BccScores, ImageResult, Outcome, Reason, Region
from ml.schemas.presentation import Presentation
from ml.schemas.thresholds import Thresholds
from ml.serving.bcc.scorer import BccScorer, FindingsScore
from ml.serving.bundle import BCC_GRAPH, SELF_TEST_FILE, Bundle, BundleError
from ml.serving.decision import Decision, decide, decide_retake, decide_without_model
from ml.serving.emcd import summarise
from ml.serving.heat_map import HeatMap, occlusion_map
from ml.serving.network import ImageNetwork
from ml.serving.self_test import SelfTest
from ml.vocabulary import Diagnosis

log = logging.getLogger(__name__)

# Text and drawings lie this far from the training images; no calibration image comes near.
NOT_SKIN_UNFAMILIARITY = 1.75
NOT_DERMOSCOPY = Reason(
    code="not_dermoscopy",
    message="This does not look like a dermoscopic image. Photograph the lesion through a dermatoscope, "
    "in the middle of the frame.",
)
# The lesion scores a little differently in each square, and the highest of three would refer many a harmless
# one. So an end that adds only plain skin counts only if it finds this many times the centre's risk.
PLAIN_END_FACTOR = 2
# Below the first contrast there is no lesion. Up to the second may lie a pink cancer, if the risk is high.
BARE_CONTRAST, FAINT_CONTRAST, FAINT_LESION_RISK = 0.07, 0.13, 0.2
NO_LESION = Reason(
    code="no_lesion",
    message="No lesion can be seen. Retake the photo with the lesion in the middle. If it is there, but "
    "too faint to stand out, refer the case.",
)
_MILDEST_FIRST = (Outcome.LIKELY_BENIGN, Outcome.UNCERTAIN, Outcome.SUSPICIOUS)


class Assessor:
    """Thread-safe. Construction loads the graphs and runs the self-test, or raises BundleError."""

    def __init__(self, bundle: Bundle, *, threads: int | None = None) -> None:
        self.bundle = bundle
        try:
            self.network = ImageNetwork(bundle.folder, threads=threads)
            self.scorer = BccScorer(bundle.folder / BCC_GRAPH, bundle.model.bcc)
            expected = SelfTest.model_validate_json((bundle.folder / SELF_TEST_FILE).read_bytes())
            passed = expected.agrees_with(SelfTest.run(self.network, self.scorer))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise BundleError(f"The bundle's graphs cannot be run: {error}") from error
        if not passed:
            raise BundleError("The self-test failed: the bundle gives other results on this processor.")

    def assess(
        self, photo: Photo, presentation: Presentation, thresholds: Thresholds | None = None
    ) -> Assessment:
        """Never raises: if the model fails the outcome is `uncertain` with the reason `model_failed`."""
        findings = None
        try:
            findings = self.scorer.score(presentation)
            parts, problems = self.read(photo)
            if not parts:
                decision = decide_retake(problems, presentation)
                return self._assessment(decision, None, self._bcc_scores(None, findings))
            thresholds = thresholds or self.bundle.thresholds
            return max(
                (self._assess_part(part, findings, presentation, thresholds) for part in parts), key=_worry
            )
        except Exception as error:
            log.error("The model failed with %s", type(error).__name__)  # its text may quote the case
            return self._assessment(
                decide_without_model(presentation), None, self._bcc_scores(None, findings)
            )

    def retake_reasons(self, photo: Photo) -> list[Reason]:
        return self.read(photo)[1]

    def heat_map(self, photo: Photo) -> HeatMap:
        """Where the evidence for cancer lies, in the part of the photo with the highest risk."""
        riskiest = max(self.read(photo)[0], key=lambda part: part.cancer_risk, default=None)
        views = (
            view for view in photo.other_views if riskiest and _region(view.box, photo) == riskiest.region
        )
        view = next(views, photo.centre)
        return HeatMap(occlusion_map(view.pixels, self.cancer_risk), view.box)

    def cancer_risk(self, view: NDArray[np.uint8]) -> float:
        return summarise(self.network.run(view), self.bundle.model.calibration).cancer_risk

    def read(self, photo: Photo) -> tuple[list[ImageResult], list[Reason]]:
        """The scores of each part of the photo that may decide its outcome, or the reasons to retake it."""
        if problems := quality_problems(photo):
            return [], problems
        output, calibration = self.network.run(photo.view), self.bundle.model.calibration
        centre = summarise(output, calibration)
        is_dermoscopy = output.dermoscopy_logit >= calibration.min_dermoscopy_logit
        if not is_dermoscopy or centre.unfamiliarity > NOT_SKIN_UNFAMILIARITY:
            return [], [NOT_DERMOSCOPY]

        parts, assessed = [(photo.centre, centre)], [photo.centre]
        for view in photo.other_views:
            least_risk = PLAIN_END_FACTOR * centre.cancer_risk if view.adds_only_plain_skin else 0
            if least_risk < 1:
                assessed.append(view)
                result = summarise(self.network.run(view.pixels), calibration)
                if view.field is photo.centre.field:  # the limits of familiarity are set on centre views
                    result = result.model_copy(update={"unfamiliarity": centre.unfamiliarity})
                if result.cancer_risk >= least_risk:
                    parts.append((view, result))
        if _is_bare_skin(photo.contrast, max(result.cancer_risk for _, result in parts)):
            return [], [NO_LESION]
        saw_everything = len(assessed) > len(photo.other_views)
        regions = [_region(part.box, photo) for part in (photo.fields if saw_everything else assessed)]
        return [
            result.model_copy(update={"region": _region(view.box, photo), "assessed_regions": regions})
            for view, result in parts
        ], []

    def _assess_part(
        self,
        image: ImageResult,
        findings: FindingsScore | None,
        presentation: Presentation,
        thresholds: Thresholds,
    ) -> Assessment:
        bcc, evidence = self._bcc_scores(image, findings), findings.evidence if findings else 0.0
        return self._assessment(decide(image, bcc, evidence, presentation, thresholds), image, bcc)

    def _bcc_scores(self, image: ImageResult | None, findings: FindingsScore | None) -> BccScores:
        from_image = image.probabilities[Diagnosis.BCC] if image else None
        return BccScores(
            findings=findings.probability if findings else None,
            image=from_image,
            fused=None if from_image is None else self.bundle.model.fusion.fuse(from_image, findings),
            effects=findings.effects if findings else {},
        )

    def _assessment(self, decision: Decision, image: ImageResult | None, bcc: BccScores) -> Assessment:
        return Assessment(
            **decision._asdict(),
            advice=decision.advice,
            image=image,
            bcc=bcc,
            model_version=self.bundle.version,
        )


def _is_bare_skin(contrast: float, cancer_risk: float) -> bool:
    return contrast < (FAINT_CONTRAST if cancer_risk < FAINT_LESION_RISK else BARE_CONTRAST)


def _worry(assessment: Assessment) -> tuple[int, float]:
    return _MILDEST_FIRST.index(assessment.outcome), assessment.cancer_risk or 0


def _region(box: Box, photo: Photo) -> Region:
    shares = box.scaled(1 / photo.image.width, 1 / photo.image.height)
    return Region(**{edge: round(share, 4) for edge, share in shares._asdict().items()})
