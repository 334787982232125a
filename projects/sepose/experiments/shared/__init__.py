"""What the experiments share: loaded models, timing, tables and chart styles."""
