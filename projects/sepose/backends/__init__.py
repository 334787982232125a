"""Pose models and detectors as plain callables, and ONNX export."""
