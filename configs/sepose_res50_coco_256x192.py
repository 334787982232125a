"""The paper's model on COCO, at the input size of most MMPose models."""

_base_ = ["./sepose_res50_coco.py"]

codec = {**_base_.codec, "input_size": (192, 256), "heatmap_size": (48, 64)}
model = dict(head=dict(decoder=codec))

train_pipeline, val_pipeline = _base_.train_pipeline, _base_.val_pipeline
train_pipeline[-3].input_size = val_pipeline[-2].input_size = codec["input_size"]
train_pipeline[-2].encoder = codec
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=val_pipeline))
test_dataloader = val_dataloader
