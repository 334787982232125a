"""How `athlete` is trained: from BlazePose, on LSP and COCO, with model-labelled feet and faces."""

_base_ = ["./athlete.py"]

load_from = "work_dirs/blazepose.safetensors"
model = dict(head=dict(absent_logit=0, decoder=dict(smoothing=None, calibration=(1, 0))))

lsp = dict(type="LSPDataset", data_root="data/lspet/", photos=(1, -501))
coco = dict(
    type="CocoDataset",
    data_root="data/coco/",
    ann_file="annotations/person_keypoints_train2017.json",
    data_prefix=dict(img="train2017/"),
)
# The sample of COCO is small, but its people are more like those of ordinary video.
train_dataloader = dict(
    dataset=dict(datasets=[lsp, *[coco] * 5], model_labels="work_dirs/model_labels.json")
)

# The rate stays high, since the last checkpoints are averaged.
train_cfg = dict(_delete_=True, by_epoch=False, max_iters=2400, val_interval=2400)
log_processor = dict(by_epoch=False)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=200))
