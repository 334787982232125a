"""From an MMPose model to a `PoseModel` or an ONNX file. Torch is imported only when needed."""
