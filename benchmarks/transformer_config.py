"""A ViT-S/14 with a small heatmap head, whose weights `transformer.py` makes."""

_base_ = ["../configs/steady_res18_lsp.py"]

size = (140, 140)
codec = dict(type="CentroidHeatmap", input_size=size, heatmap_size=(40, 40), sigma=1.8)
_base_.model.backbone = dict(
    type="mmpretrain.VisionTransformer",
    arch=dict(embed_dims=384, num_layers=12, num_heads=6, feedforward_channels=1536),
    img_size=140,
    patch_size=14,
    out_type="featmap",
)
_base_.model.head.update(in_channels=(384,), channels=(160,), upsample=4, decoder=codec)
_base_.codec = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
_base_.train_dataloader.dataset.pipeline[-3].input_size = size
_base_.val_dataloader.dataset.pipeline[-2].input_size = size
_base_.test_dataloader.dataset.pipeline[-2].input_size = size
