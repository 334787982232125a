"""Writing the config of a fine-tuned model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from torch import Tensor

from sepose.datasets.skeletons import USUAL_SIGMA
from sepose.errors import InputError
from sepose.evaluation.accuracy import PCK_THRESHOLD
from sepose.loading.configs import as_list, parts_of_type, type_name
from sepose.loading.model_checks import WARPS
from sepose.motion.tracking.crops import limb_places
from sepose.swapping.source import assignment, base_reference
from sepose.training.finetuning.transfer import Transfer, resized_head

CONFIG, WEIGHTS, TRAIN, HELD_BACK = "config.py", "model.pth", "train.json", "held_back.json"
BATCH_SIZE = 8
# Adam moves every weight by about its rate, so a rate is a share of the size of a part's weights.
_HEAD_SHARE, _OUTPUT_SHARE, _BACKBONE_SHARE = 0.008, 0.008, 0.0005
_JITTER = {"shift_factor": 0.1, "shift_prob": 0.8, "scale_factor": (0.8, 1.4), "rotate_factor": 35}
_METAINFO = f"""\
swaps = {{**dict(pairs), **{{b: a for a, b in pairs}}}}
metainfo = dict(
    dataset_name="custom",
    keypoint_info={{n: dict(id=n, name=j, swap=swaps.get(j, "")) for n, j in enumerate(joints)}},
    skeleton_info={{n: dict(id=n, link=(joints[a], joints[b])) for n, (a, b) in enumerate(links)}},
    joint_weights=[1.0] * len(joints),
    sigmas=[{USUAL_SIGMA}] * len(joints),
)"""


@dataclass(frozen=True)
class Recipe:
    """How a model is fine-tuned. `outputs` names the tensors that have a part for each joint."""

    transfer: Transfer
    subject: str
    steps: int
    train_backbone: bool
    outputs: list[str]


class _Name(str):
    """Written into a config as a variable."""

    def __repr__(self) -> str:
        return str(self)


def config_text(start: Any, recipe: Recipe, folder: Path, images: Path) -> str:
    """A config in `folder` that inherits from that of the model `start`."""
    cfg, transfer, folder = start.cfg, recipe.transfer, folder.resolve()
    joints, links = list(transfer.skeleton), list(transfer.skeleton.links)
    for text in (*joints, recipe.subject, str(folder), str(images)):
        if "{{" in text:
            raise InputError(f"{text}: rename it, since a config would take '{{{{' for a template")

    def lines(**values: Any) -> list[str]:
        return [assignment(name, value) for name, value in values.items()]

    def afresh(**values: dict) -> list[str]:
        return lines(**{name: _replacing(cfg, name, value) for name, value in values.items()})

    imports = ["sepose", *as_list((cfg.get("custom_imports") or {}).get("imports"))]
    saving = {"type": "CheckpointHook", "by_epoch": False, "interval": 100, "max_keep_ckpts": 2}
    warm_up = {"type": "LinearLR", "start_factor": 0.1, "end": 10, "by_epoch": False}
    decay = {**warm_up, "start_factor": 1.0, "end_factor": 0.01, "end": recipe.steps + 1}
    accuracy = {"type": "PCKAccuracy", "thr": PCK_THRESHOLD}
    people: dict = {"type": "CocoDataset", "data_root": _Name("data_root")}
    people |= {"data_prefix": {"img": images.as_posix()}, "metainfo": _Name("metainfo")}

    def loader(file: str, pipeline: str, sampler: dict, **options: Any) -> dict:
        dataset = {"ann_file": file, "pipeline": _Name(pipeline), **options}
        own = _Name(assignment("_", dataset).replace("_ = dict(", "dict(people, ", 1))
        return {"batch_size": BATCH_SIZE, "sampler": sampler, "dataset": own}

    in_order = {"type": "DefaultSampler", "shuffle": False, "round_up": False}
    held_back = loader(HELD_BACK, "val_pipeline", in_order, test_mode=True)
    framed = cfg.get("framed_by_pose") and recipe.subject == "person"
    sections = [
        ['"""A model of your own joints. Written by `sepose finetune`."""'],
        lines(_base_=[base_reference(Path(cfg.filename))]),
        lines(
            custom_imports={"imports": list(dict.fromkeys(imports))},
            load_from=(folder / WEIGHTS).as_posix(),
            work_dir=(folder / "training").as_posix(),
            resume=False,
            subject=recipe.subject,
            framed_by_pose=bool(framed and limb_places(joints)),
        ),
        [*lines(joints=joints, pairs=transfer.pairs, links=links), _METAINFO],
        lines(model=_model(start, transfer)),
        afresh(
            optim_wrapper=_optimizer(start, recipe),
            train_cfg={"by_epoch": False, "max_iters": recipe.steps, "val_interval": 100},
        )
        + lines(
            param_scheduler=[warm_up, decay],
            custom_hooks=[{"type": "FreezeHook", "parts": ["backbone"][recipe.train_backbone :]}],
            find_unused_parameters=True,
            default_hooks={
                "checkpoint": _replacing(cfg.get("default_hooks"), "checkpoint", saving)
            },
            log_processor={"by_epoch": False},
        ),
        lines(
            train_pipeline=_train_pipeline(cfg, transfer),
            val_pipeline=_plain(_steps(cfg, "test")),
            data_root=folder.as_posix(),
            people=people,
        )
        + afresh(
            train_dataloader=loader(TRAIN, "train_pipeline", {"type": "InfiniteSampler"}),
            val_dataloader=held_back,
            test_dataloader=held_back,
            val_evaluator=accuracy,
            test_evaluator=accuracy,
            **({"val_cfg": {}} if cfg.get("val_cfg") is None else {}),
        ),
    ]
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def _replacing(parent: Any, name: str, value: dict) -> dict:
    """MMEngine leaves `_delete_` in a dict that has nothing to replace."""
    return {"_delete_": True, **value} if name in (parent or {}) else value


def _model(start: Any, transfer: Transfer) -> dict:
    old, cfg = start.dataset_meta["num_keypoints"], start.cfg
    model: dict = {"head": resized_head(cfg, old, len(transfer.skeleton))}
    if type_name(cfg.model.head) == "BlazeHead":  # whole, as the parent's may have a regressor
        model["head"] = {"_delete_": True, **cfg.to_dict()["model"]["head"], **model["head"]}
    if type_name(cfg.model.backbone.get("init_cfg") or {}):
        model["backbone"] = {"init_cfg": None}
    testing = dict(cfg.model.get("test_cfg") or {})
    testing.pop("output_keypoint_indices", None)
    testing["flip_test"] = bool(testing.get("flip_test") and transfer.pairs)
    return {**model, "test_cfg": _replacing(cfg.model, "test_cfg", testing)}


def _optimizer(start: Any, recipe: Recipe) -> dict:
    weights = dict(start.named_parameters())
    outputs = sorted({name.rpartition(".")[0] for name in recipe.outputs if name in weights})
    backbone = _usual_size(list(start.backbone.parameters()))
    last = _usual_size([weights[name] for name in recipe.outputs if name in weights])
    inner = [w for n, w in weights.items() if not n.startswith(("backbone", *outputs))]
    rate = _HEAD_SHARE * (_usual_size(inner) if any(w.dim() > 1 for w in inner) else last)
    rates = dict.fromkeys(outputs, _OUTPUT_SHARE * last) | {"backbone": _BACKBONE_SHARE * backbone}
    keys = {name: {"lr_mult": float(f"{own / rate:.2g}")} for name, own in rates.items()}
    return {
        "optimizer": {"type": "Adam", "lr": float(f"{rate:.2g}")},
        "paramwise_cfg": {"custom_keys": keys},
    }


def _usual_size(tensors: Sequence[Tensor]) -> float:
    """The root mean square of a typical one among the kernels and matrices of `tensors`."""
    return float(np.median([t.square().mean().sqrt().item() for t in tensors if t.dim() > 1]))


def _steps(cfg: Config, phase: str) -> list[dict]:
    dataset = (cfg.get(f"{phase}_dataloader") or {}).get("dataset") or {}
    while "pipeline" not in dataset and "dataset" in dataset:
        dataset = dataset["dataset"]
    return [step for step in dataset.get("pipeline", []) if "mapping" not in step]


def _train_pipeline(cfg: Config, transfer: Transfer) -> list[dict]:
    """The model's own crop and targets, after a jitter that suits any skeleton."""

    def own(*names: str) -> list[dict]:
        return _plain([step for _, step in parts_of_type(_steps(cfg, "train"), names)])

    if not own(*WARPS) or not own("GenerateTarget"):
        raise InputError(f"{cfg.filename}: its train pipeline has no crop and GenerateTarget")
    return [
        {"type": "LoadImage"},
        *(own("GetBBoxCenterScale") or [{"type": "GetBBoxCenterScale"}]),
        *([{"type": "RandomFlip", "direction": "horizontal"}] if transfer.pairs else []),
        *own("RandomCutOff"),  # or the model would forget that a joint can be absent
        {"type": "RandomBBoxTransform", **_JITTER},
        *own(*WARPS),
        *own("GenerateTarget"),
        {"type": "PackPoseInputs"},
    ]


def _plain(steps: list[dict]) -> list[dict]:
    return Config({"steps": steps}).to_dict()["steps"]
