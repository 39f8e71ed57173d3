"""Assessing a lesion from its image and findings. Knows nothing of the web or the database."""

import os

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
