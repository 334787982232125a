"""HRNet-W32 with Ego-STAN, as the authors' code trains it: from Xavier's weights throughout."""

_base_ = ["./egostan_hrnet_h36m_2d.py"]

xavier = dict(_delete_=True, type="Xavier", layer="Conv2d", distribution="uniform")
model = dict(
    backbone=dict(frame_encoder=dict(init_cfg=xavier)), head=dict(loss_2d=dict(reduction="sum"))
)

# The code watches the validation loss, which MMPose's validation does not give.
param_scheduler = [
    dict(type="ReduceOnPlateauLR", monitor="PCK", rule="greater", factor=0.1, patience=4)
]
