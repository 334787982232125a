"""The accuracy that a model loses in a detector's boxes, and in noisy ones."""
