"""ONNX export, and running networks outside PyTorch."""
