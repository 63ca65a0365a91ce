"""Detectors, the Q-network and the shipped policies."""

import os

# onnxruntime's wheels report to Microsoft unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
