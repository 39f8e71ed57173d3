"""One assessment: check the photo, run the image model and the BCC network, fuse them and decide."""

import logging

from ml.photos.photo import Photo
from ml.schemas.assessment import Assessment, BccScores, ImageResult, Outcome, Reason
from ml.schemas.presentation import Presentation
from ml.schemas.thresholds import Thresholds
from ml.serving.bcc.scorer import BccScorer, FindingsScore
from ml.serving.bundle import BCC_GRAPH, SELF_TEST_FILE, Bundle, BundleError
from ml.serving.decision import Decision, decide, decide_retake, decide_without_model
from ml.serving.heat_map import HeatMap, occlusion_map
from ml.serving.image_model import ImageModel
from ml.serving.network import open_networks
from ml.serving.orientation import Orientation
from ml.serving.self_test import SelfTest
from ml.serving.whole_field import read_whole_field, region_of
from ml.vocabulary import Diagnosis

log = logging.getLogger(__name__)

_MILDEST_FIRST = (Outcome.LIKELY_BENIGN, Outcome.UNCERTAIN, Outcome.SUSPICIOUS)


class Assessor:
    """Thread-safe. Construction loads the graphs and runs the self-test, or raises BundleError."""

    def __init__(self, bundle: Bundle, *, threads: int | None = None) -> None:
        self.bundle = bundle
        try:
            networks = open_networks(bundle.folder, bundle.model.encoders, threads=threads)
            self.image_model = ImageModel(networks, bundle.model.calibration)
            self.scorer = BccScorer(bundle.folder / BCC_GRAPH, bundle.model.bcc)
            expected = SelfTest.model_validate_json((bundle.folder / SELF_TEST_FILE).read_bytes())
            passed = expected.agrees_with(SelfTest.run(networks, self.scorer))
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
            view for view in photo.other_views if riskiest and region_of(view.box, photo) == riskiest.region
        )
        view = next(views, photo.centre)
        orientation = Orientation.of(view.pixels)
        grid = occlusion_map(orientation.apply(view.pixels), self.image_model.cancer_risk)
        return HeatMap(orientation.undo(grid), view.box)

    def read(self, photo: Photo) -> tuple[list[ImageResult], list[Reason]]:
        """All that the image model has to say: see `read_whole_field`."""
        return read_whole_field(self.image_model, photo)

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


def _worry(assessment: Assessment) -> tuple[int, float]:
    return _MILDEST_FIRST.index(assessment.outcome), assessment.cancer_risk or 0
