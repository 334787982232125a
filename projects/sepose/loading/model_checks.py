"""Finding parts of a model's config that do not fit each other."""

from mmengine.config import Config
from mmengine.runner import CheckpointLoader
from mmpose.models import HRNet, ResNet
from mmpose.models.pose_estimators.base import BasePoseEstimator

from sepose.codecs import GDPEHeatmap
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.codec_configs import warn_of_codec_disagreement
from sepose.loading.configs import as_list, parts_of_type
from sepose.models import APSResNet, SSPHead

WARPS = ("TopdownAffine", "SmoothTopdownAffine", "SnappedTopdownAffine", "LockedTopdownAffine")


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


def check_starting_weights(model: BasePoseEstimator, load_from: str | None) -> None:
    """Refuse a start that leaves most of a backbone random, of which MMEngine would only warn."""
    for place, network in model.named_modules():
        if not isinstance(network, ResNet | HRNet):
            continue
        starts = [
            (init["checkpoint"], init.get("prefix") or "")
            for _, init in parts_of_type(network.init_cfg, ["Pretrained"])
        ] + ([(load_from, place)] if load_from else [])
        wanted = unset = {name: weights.shape for name, weights in network.named_parameters()}
        for source, prefix in starts:
            saved = _shapes(source, prefix)
            unset = {name: shape for name, shape in unset.items() if saved.get(name) != shape}
        if starts and 2 * len(unset) > len(wanted):
            raise InputError(
                f"{source}: it is for another network: {len(unset)} of the backbone's "
                f"{len(wanted)} weights do not fit, such as {next(iter(unset))}. Check load_from, "
                "or init_cfg's checkpoint and prefix"
            )


def _shapes(source: str, prefix: str) -> dict[str, object]:
    """The shapes of the weights under `prefix` in a checkpoint, by the rest of their names."""
    with blaming(source, "cannot read the initial weights", BAD_CONFIG):
        checkpoint = CheckpointLoader.load_checkpoint(source, "cpu")
    prefix = prefix and prefix.rstrip(".") + "."
    return {
        name.removeprefix(prefix): getattr(weights, "shape", None)
        for key, weights in checkpoint.get("state_dict", checkpoint).items()
        if (name := key.removeprefix("module.")).startswith(prefix)
    }
