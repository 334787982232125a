"""MMPose's SimpleBaseline on COCO at 256×192, with its recipe and our steady parts."""

_base_ = ["mmpose::body_2d_keypoint/topdown_heatmap/coco/td-hm_res50_8xb64-210e_coco-256x192.py"]

custom_imports = dict(imports=["sepose"])
default_hooks = dict(equivariance=dict(type="EquivarianceHook"))

codec = dict(type="CentroidHeatmap", input_size=(192, 256), heatmap_size=(48, 64), sigma=2)
_base_.codec = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
_base_.model.head = dict(
    type="SteadyHead", in_channels=(512, 1024, 2048), out_channels=17, decoder=codec
)
model = dict(
    backbone=dict(
        type="SteadyResNet",
        out_indices=(1, 2, 3),
        init_cfg=dict(checkpoint="hf://timm/resnet50.a1_in1k"),
    ),
    test_cfg=dict(shift_heatmap=False),
)

_base_.train_dataloader.dataset.pipeline[-3].type = "SmoothTopdownAffine"
_base_.val_dataloader.dataset.pipeline[-2].type = "SmoothTopdownAffine"
_base_.test_dataloader.dataset.pipeline[-2].type = "SmoothTopdownAffine"
