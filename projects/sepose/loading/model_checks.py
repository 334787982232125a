"""Finding parts of a model's config that do not fit each other."""

from mmengine.config import Config
from mmengine.runner import CheckpointLoader
from mmpose.models import HRNet, ResNet
from mmpose.models.pose_estimators.base import BasePoseEstimator

from sepose.codecs import GDPEHeatmap
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.codec_checks import warn_of_codec_disagreement
from sepose.loading.configs import as_list, parts_of_type
from sepose.models import APSResNet, SSPHead

WARPS = ("TopdownAffine", "SmoothTopdownAffine", "SnappedTopdownAffine")


def prediction_warp(cfg: Config) -> dict:
    """The config of the one step that crops a person for testing and prediction."""
    with blaming(cfg.filename, "it has no test pipeline", AttributeError):
        warps = parts_of_type(cfg.test_dataloader.dataset.pipeline, WARPS)
    if len(warps) != 1:
        raise InputError(f"{cfg.filename}: it is not a top-down model with a TopdownAffine")
    return warps[0][1]


def check_model(model: BasePoseEstimator, cfg: Config, phases: list[str]) -> None:
    """Refuse a head that cannot read the backbone, or a crop that the decoder would misread."""
    warn_of_codec_disagreement(cfg)
    head = getattr(model, "head", None)
    if isinstance(getattr(model, "backbone", None), APSResNet) and not isinstance(head, SSPHead):
        raise InputError(f"{cfg.filename}: APSResNet needs an SSPHead to read its phases")
    decoder = getattr(head, "decoder", None)
    if not isinstance(decoder, GDPEHeatmap):
        return
    for phase in phases:
        dataset = (cfg.get(f"{phase}_dataloader") or {}).get("dataset", {})
        for step in as_list(dataset.get("pipeline")):
            if step["type"] not in (*WARPS, "CropFrames"):
                continue
            crop = (tuple(step["input_size"]), step.get("use_udp", False))
            # Targets are drawn after the warp, so any warp suits training.
            warp_differs = crop[1] != decoder.use_udp and phase != "train"
            if crop[0] != tuple(decoder.input_size) or warp_differs:
                raise InputError(
                    f"{cfg.filename}: the {phase} pipeline has input_size={crop[0]} and "
                    f"use_udp={crop[1]}, but the head's decoder has "
                    f"input_size={decoder.input_size} and use_udp={decoder.use_udp}"
                )


def check_pretrained_weights(model: BasePoseEstimator) -> None:
    """Refuse initial weights that leave most of a backbone random. MMEngine would only warn."""
    for network in model.modules():
        init = getattr(network, "init_cfg", None)
        if not isinstance(network, ResNet | HRNet) or not isinstance(init, dict):
            continue
        if init["type"] != "Pretrained":
            continue
        with blaming(init["checkpoint"], "cannot read the initial weights", BAD_CONFIG):
            checkpoint = CheckpointLoader.load_checkpoint(init["checkpoint"], "cpu")
        saved = {key.removeprefix("module.") for key in checkpoint.get("state_dict", checkpoint)}
        prefix = init["prefix"].rstrip(".") + "." if init.get("prefix") else ""
        wanted = [prefix + name for name, _ in network.named_parameters()]
        if 2 * len(saved.intersection(wanted)) < len(wanted):
            raise InputError(
                f"{init['checkpoint']}: it lacks most of the backbone's weights, which are named "
                f"like {wanted[0]}. Check init_cfg's checkpoint and prefix"
            )


def check_starting_weights(model: BasePoseEstimator, checkpoint: dict, source: str) -> None:
    """Refuse a `load_from` that leaves most of a backbone random, if nothing else fills it."""
    saved = checkpoint.get("state_dict", checkpoint)
    shapes = {key.removeprefix("module."): getattr(saved[key], "shape", None) for key in saved}
    for prefix, network in model.named_modules():
        pretrained = parts_of_type(getattr(network, "init_cfg", None), ["Pretrained"])
        if pretrained or not isinstance(network, ResNet | HRNet):
            continue
        wanted = list(network.named_parameters(prefix))
        unset = [name for name, weights in wanted if shapes.get(name) != weights.shape]
        if 2 * len(unset) > len(wanted):
            raise InputError(
                f"{source}: it is for another network: {len(unset)} of the backbone's "
                f"{len(wanted)} weights do not fit, such as {unset[0]}. Check load_from"
            )
