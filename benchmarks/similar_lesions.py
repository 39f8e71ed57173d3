"""How often a cancer's similar lesions are all benign: `python -m benchmarks.similar_lesions SPLIT`."""

import numpy as np

from app.features.similar.search import MOST_OFFERED
from app.features.similar.vectors import vector_of
from benchmarks.ham10000 import lesions_in, named_split, photo_of, share
from ml.serving.assessor import Assessor
from ml.serving.bundle import load_bundle
from ml.vocabulary import CANCERS


def main() -> None:
    """The split's lesions with histology stand for a clinic's, and each is looked up among the rest."""
    firsts = (images[0] for images in lesions_in(named_split()))
    rows = list({row["group"]: row for row in firsts if row["dx_type"] == "histo"}.values())
    assessor = Assessor(load_bundle())
    vectors = np.array([np.frombuffer(vector_of(assessor, photo_of(row)), np.int8) for row in rows], float)
    likeness = vectors @ vectors.T / np.linalg.norm(vectors, axis=1)
    np.fill_diagonal(likeness, -np.inf)
    diagnoses = np.array([row["dx"] for row in rows])
    offered = diagnoses[np.argsort(-likeness)[:, :MOST_OFFERED]]
    all_benign = np.isin(offered, list(CANCERS)).sum(1) == 0
    print(f"Model {assessor.bundle.version}.\n\n| | Lesions | Share (95% interval) |\n|---|--:|--:|")
    for name, holds in (
        ("The first offered has the same diagnosis", offered[:, 0] == diagnoses),
        (
            "A cancer or precancer is offered only benign lesions",
            all_benign[np.isin(diagnoses, list(CANCERS))],
        ),
        ("A melanoma is offered only benign lesions", all_benign[diagnoses == "mel"]),
    ):
        print(f"| {name} | {share(int(holds.sum()), len(holds))} |")


if __name__ == "__main__":
    main()
