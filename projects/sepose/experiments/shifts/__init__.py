"""Keypoints under small shifts of a photo, which needs no labels and no dataset."""
