"""What every other model here starts from: the small recipe's first epochs, in stock layers."""

_base_ = ["./simple.py"]

model = dict(
    backbone=dict(
        init_cfg=dict(_delete_=True, type="Pretrained", checkpoint="hf://timm/resnet18.a1_in1k")
    )
)

load_from = None
train_cfg = dict(max_epochs=4)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
param_scheduler = [dict(type="LinearLR", start_factor=0.02, end=100, by_epoch=False)]
