"""mmdet's DETR with its authors' COCO weights: the detector that works out of the box."""

_base_ = ["mmdet::detr/detr_r50_8xb2-150e_coco.py"]

load_from = "hf://facebook/detr-resnet-50"
# Those weights number the classes by COCO's category ids, gaps included.
model = dict(bbox_head=dict(num_classes=91))
person_label = 1
person_score = 0.8  # what `sepose predict` asks of a new person, since DETR is very sure of itself
# The smallest size that it was trained at, and about a third of the work of mmdet's 800.
_base_.test_dataloader.dataset.pipeline[1].scale = (800, 480)
