"""The paper's method."""

_base_ = ["../../sepose_res50_coco.py"]
