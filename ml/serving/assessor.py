"""One assessment: check the photo, run the image model and the BCC network, fuse them and decide."""

import logging

import numpy as np
from numpy.typing import NDArray

from ml.photos.photo import Photo
from ml.photos.quality import quality_problems
from ml.schemas.assessment import Assessment, BccScores, ImageResult, Reason
from ml.schemas.presentation import Presentation
from ml.schemas.thresholds import Thresholds
from ml.serving.bcc.scorer import BccScorer, FindingsScore
from ml.serving.bundle import BCC_GRAPH, SELF_TEST_FILE, Bundle, BundleError
from ml.serving.decision import Decision, decide, decide_retake, decide_without_model
from ml.serving.emcd import summarise
from ml.serving.heat_map import occlusion_map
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
            image, problems = self.read(photo)
            bcc = self._bcc_scores(image, findings)
            if image is None:
                return self._assessment(decide_retake(problems, presentation), None, bcc)
            evidence = findings.evidence if findings else 0.0
            decision = decide(image, bcc, evidence, presentation, thresholds or self.bundle.thresholds)
            return self._assessment(decision, image, bcc)
        except Exception as error:
            log.error("The model failed with %s", type(error).__name__)  # its text may quote the case
            return self._assessment(
                decide_without_model(presentation), None, self._bcc_scores(None, findings)
            )

    def retake_reasons(self, photo: Photo) -> list[Reason]:
        return self.read(photo)[1]

    def heat_map(self, photo: Photo) -> NDArray[np.float32]:
        """A square grid over `photo.view_box`, 0 to 1: where the evidence for cancer lies."""
        return occlusion_map(photo.view, self.cancer_risk)

    def cancer_risk(self, view: NDArray[np.uint8]) -> float:
        return summarise(self.network.run(view), self.bundle.model.calibration).cancer_risk

    def read(self, photo: Photo) -> tuple[ImageResult | None, list[Reason]]:
        """What the image model makes of the photo: a result, or the reasons to retake it."""
        if problems := quality_problems(photo):
            return None, problems
        output, calibration = self.network.run(photo.view), self.bundle.model.calibration
        if output.dermoscopy_logit < calibration.min_dermoscopy_logit:
            return None, [NOT_DERMOSCOPY]
        image = summarise(output, calibration)
        return (None, [NOT_DERMOSCOPY]) if image.unfamiliarity > NOT_SKIN_UNFAMILIARITY else (image, [])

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
