"""Configs, checkpoints, and the models that they make."""
