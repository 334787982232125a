"""Running ONNX graphs as pose models and detectors."""
