"""Pixels to vectors: decoding, crops and backbones."""

import os

# Otherwise ONNX Runtime writes a device identifier into HOME and reports to its makers. It reads
# this once, when it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
