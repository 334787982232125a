"""MMPose's ViTPose-B, with its published weights. It needs the `vitpose` extra."""

_base_ = [
    "mmpose::body_2d_keypoint/topdown_heatmap/coco/td-hm_ViTPose-base_8xb64-210e_coco-256x192.py"
]

custom_imports = dict(imports=["sepose", *_base_.custom_imports.imports])
load_from = (
    "https://download.openmmlab.com/mmpose/v1/body_2d_keypoint/topdown_heatmap/coco/"
    "td-hm_ViTPose-base_8xb64-210e_coco-256x192-216eae50_20230314.pth"
)
