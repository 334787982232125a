"""The GDPE codec that reads the same maps as one of MMPose's."""

from sepose.codecs import GDPEHeatmap
from sepose.loading.codec_checks import HEATMAP_CODECS
from sepose.loading.configs import type_name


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
