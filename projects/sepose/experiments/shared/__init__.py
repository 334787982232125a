"""What the experiments share: loaded models, timing and reports."""
