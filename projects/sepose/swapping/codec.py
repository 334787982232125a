"""The lines that put GDPE wherever a config has a heatmap codec."""

from mmengine.config import Config

from sepose.errors import InputError
from sepose.loading.codec_configs import HEATMAP_CODECS, gdpe_replacement, is_gaussian
from sepose.loading.configs import Place, nested_dicts, parts_of_type, type_name
from sepose.loading.model_checks import WARPS
from sepose.swapping.source import assignment, in_base

_INSTEAD = "`sepose swap --steady` suits it, and `sepose test --ee` measures it as it is"


def require_top_down(cfg: Config) -> None:
    """Refuse a model that no swap suits. The message leaves out the file's name."""
    model = cfg.get("model")
    if not model:
        raise InputError("it has no model")
    if not isinstance(model.get("type"), str):
        raise InputError(
            "it is a pure-Python config (`read_base` or imported classes), which a config with "
            "`_base_` cannot inherit from. Name the types as strings, or swap by hand"
        )
    if type_name(model) == "BottomupPoseEstimator":
        raise InputError("it is a bottom-up model, and GDPE and EE need a crop for each person")
    if type_name(model) == "PoseLifter":
        raise InputError("it lifts 2D keypoints to 3D, and has no heatmaps for GDPE to fit")


def gdpe_applies(cfg: Config) -> bool:
    """Whether the model decodes the Gaussian heatmaps that GDPE fits."""
    return any(map(is_gaussian, _decoders(cfg)))


def _decoders(cfg: Config) -> list[dict]:
    parts = nested_dicts(cfg.get("model"))
    return [part["decoder"] for _, part in parts if isinstance(part.get("decoder"), dict)]


def _require_gaussians(cfg: Config) -> None:
    decoders = _decoders(cfg)
    if any(type_name(decoder) in HEATMAP_CODECS for decoder in decoders):
        return
    if not decoders:
        raise InputError("its head has no decoder to replace")
    kind = type_name(decoders[0])
    if "SimCC" in kind:
        reason = "it is a SimCC model, which has no 2D heatmaps for GDPE to fit"
    elif "Regression" in kind:
        reason = "it is a regression model, which has no Gaussian heatmaps for GDPE to fit"
    else:
        reason = f"its codec is {kind}, and only MSRAHeatmap and UDPHeatmap can be replaced"
    raise InputError(f"{reason}. {_INSTEAD}")


def codec_lines(cfg: Config, wrap: bool) -> list[str]:
    """Define a GDPE codec for each distinct old one, and assign it to every use."""
    _require_gaussians(cfg)
    input_size, use_udp = _test_crop(cfg)
    uses: list[tuple[dict, list[Place]]] = []
    _, decoder = parts_of_type(cfg.model, HEATMAP_CODECS)[0]
    for place, old in parts_of_type(cfg, HEATMAP_CODECS):
        # A child's own `codec` never reached the head, so the checkpoint was not trained with it.
        new = _replacement(decoder if place == ("codec",) else old, use_udp, wrap)
        if place[0] == "model" and new["input_size"] != input_size:
            raise InputError(
                f"its decoder has input_size={new['input_size']}, but its test crop is {input_size}"
            )
        if not any(new == codec for codec, _ in uses):
            uses.append((new, []))
        next(places for codec, places in uses if codec == new).append(place)
    lines = ["# The parent has already copied its codec into each of these."]
    for number, (codec, places) in enumerate(uses, 1):
        name = "gdpe" if number == 1 else f"gdpe_{number}"
        lines += [assignment(name, codec), *(f"{in_base(place)} = {name}" for place in places)]
    return lines


def _test_crop(cfg: Config) -> tuple[tuple[int, ...], bool]:
    loaders = [cfg.get("val_dataloader"), cfg.get("test_dataloader")]
    crops = {
        (tuple(step["input_size"]), bool(step.get("use_udp", False)))
        for _, step in parts_of_type(loaders, WARPS)
    }
    if not crops:
        raise InputError("its test pipeline has no TopdownAffine, so its warp is unknown")
    if len(crops) > 1:
        raise InputError("its validation and test crops differ in input_size or use_udp")
    return crops.pop()


def _replacement(old: dict, use_udp: bool, wrap: bool) -> dict:
    if not is_gaussian(old):
        raise InputError(
            f"its UDP maps are {old['heatmap_type']!r}: discs and offsets, not the Gaussians that "
            f"GDPE fits. {_INSTEAD}"
        )
    return gdpe_replacement(old, use_udp, wrap)
