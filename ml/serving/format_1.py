"""Converting the manifest of a format-1 bundle, which has one encoder, in memory as it is read."""

from typing import Any

from ml.vocabulary import CANCERS


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """It keeps its version, by which a clinic's thresholds and old assessments name it."""
    calibration = dict(manifest["model"]["calibration"])
    encoder = {name: calibration.pop(name) for name in ("scaling", "distance_limits")}
    cut_offs = dict(zip(manifest["model"]["classes"], calibration["rule_out_below"], strict=True))
    calibration |= {
        "encoders": [encoder | {"weight": 1}],
        "rule_out_below": {name: cut_off for name, cut_off in cut_offs.items() if name in CANCERS},
    }
    return manifest | {"format": 2, "model": manifest["model"] | {"calibration": calibration}}
