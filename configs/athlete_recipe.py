r"""How `athlete` is trained: from BlazePose, on LSP and COCO, with model-labelled feet and faces.

It takes an hour on one core, with a DIR that holds lspet/ and coco/. Run label_with_blazepose.py
from tools/, and then `sepose train athlete_recipe --data-root DIR`. Last, average the checkpoints
with the published weights, which keeps what those knew of ordinary video:

    python tools/pack_weights.py athlete work_dirs/athlete_recipe/iter_{16,18,20,22,24}00.pth \
        --start blaze --new-joints neck head_top
"""

_base_ = ["./athlete.py"]

load_from = "blaze"  # its regressor goes unused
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
