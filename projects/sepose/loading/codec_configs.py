"""Codecs in configs: the GDPE that reads the same maps, and a swap that was only partly made."""

import warnings

from mmengine.config import Config

from sepose.codecs import GDPEHeatmap
from sepose.loading.configs import nested_dicts, parts_of_type, type_name

HEATMAP_CODECS = ("MSRAHeatmap", "UDPHeatmap", "GDPEHeatmap")
_DEFAULTS = {"lattice": "stride", "wrap": False, "unbiased": False, "sigma": 2}


def warn_of_codec_disagreement(cfg: Config) -> None:
    """Warn if the targets, or the top-level `codec`, are not what the head decodes."""
    decoders = [part["decoder"] for _, part in nested_dicts(cfg.get("model")) if "decoder" in part]
    if len(decoders) != 1 or not isinstance(decoders[0], dict):
        return
    (decoder,) = decoders
    advice = "Set the head's decoder and every pipeline's encoder, or let `sepose swap` do it"
    used = [cfg.get("train_dataloader"), cfg.get("custom_hooks")]
    for _, step in parts_of_type(used, ["GenerateTarget"]):
        if difference := _difference(step.get("encoder"), decoder):
            warnings.warn(
                f"{cfg.filename}: a pipeline's encoder and the head's decoder disagree "
                f"({difference}). {advice}",
                stacklevel=1,
            )
            return
    codec = cfg.get("codec")
    if _difference(codec, decoder) and type_name(codec) != type_name(decoder):
        warnings.warn(
            f"{cfg.filename}: `codec` is a {type_name(codec)}, but that has no effect: the head "
            f"still decodes with {type_name(decoder)}. {advice}",
            stacklevel=1,
        )


def _difference(encoder: object, decoder: dict) -> str | None:
    if not isinstance(encoder, dict):  # several encoders differ by design
        return None
    kinds = type_name(encoder), type_name(decoder)
    if not set(kinds) & {*HEATMAP_CODECS, "CentroidHeatmap", "ChanceHeatmap"}:
        return None
    if kinds[0] != kinds[1]:
        return f"{kinds[0]} and {kinds[1]}"
    for key in ("input_size", "heatmap_size", *_DEFAULTS):
        values = [codec.get(key, _DEFAULTS.get(key)) for codec in (encoder, decoder)]
        first, second = (tuple(v) if isinstance(v, list) else v for v in values)
        if first != second:
            return f"{key} is {first} and {second}"
    return None


def is_gaussian(codec: dict) -> bool:
    """Whether a codec's config is of the Gaussian heatmaps that GDPE fits."""
    gaussian = codec.get("heatmap_type", "gaussian") == "gaussian"
    return type_name(codec) in HEATMAP_CODECS and gaussian


def gdpe_replacement(old: dict, use_udp: bool, wrap: bool = False) -> dict:
    """The config that replaces the Gaussian codec `old`, behind a warp with `use_udp`."""
    options = {
        "input_size": tuple(old["input_size"]),
        "heatmap_size": tuple(old["heatmap_size"]),
        "sigma": old.get("sigma", 2),  # only UDPHeatmap has a default
        **{key: old[key] for key in ("lattice", "solver", "wrap") if key in old},
    }
    if type_name(old) == "UDPHeatmap":
        options["lattice"] = "corners"
    if wrap:  # only the network's true stride is equivariant, and fine-tuning learns it
        options |= {"lattice": "stride", "wrap": True}
    if use_udp:
        options["use_udp"] = True
    GDPEHeatmap(**options)  # refuses what it cannot use
    return {"type": "GDPEHeatmap", **options}
