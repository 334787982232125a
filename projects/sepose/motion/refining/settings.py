"""What refining may change, in seconds and body sizes, so that any footage is treated alike."""

import math
from dataclasses import dataclass

from sepose.errors import InputError

MAX_SMOOTHING = 0.2
MAX_GAP = 5.0


@dataclass(frozen=True)
class Settings:
    """A body size is the diagonal of the box round a person's joints when they stretch out."""

    # People
    join_gap: float = 1.0  # s: the longest absence after which a new number may be the same person
    join_reach: float = 0.25  # bodies, by which two pieces' joints may miss each other
    shortest_track: float = 0.2  # s

    # Sides. The costs are negative log odds.
    usual_speed: float = 1.5  # bodies/s
    usual_acceleration: float = 5.0  # bodies/s²
    least_noise: float = 0.01  # bodies
    swap_cost: float = 4.0  # to begin or end a swap
    swapped_cost: float = 40.0  # for each second of it
    twist_cost: float = 30.0  # more for each second, if the legs would then oppose the arms

    # Outliers and gaps
    noise: float = 0.02  # bodies from the path, at which a keypoint counts half
    outlier: float = 0.09  # bodies from the path, past which it is marked as repaired
    score_power: float = 4.0  # to which a share of a good score is raised, as its weight
    max_gap: float = 0.4  # s

    # Smoothing, which eases off as a joint passes the calm speed and jerk
    smoothing: float = 0.085  # s, for a joint at rest
    calm_speed: float = 0.2  # bodies/s
    calm_jerk: float = 1000.0  # 1/s³, times the joint's noise: clean ones keep sharper turns
    easing_span: float = 0.1  # s over which both are averaged
    depth_smoothing: float = 0.025  # s

    # Optical flow
    flow_span: float = 0.06  # s over which it is worth as much as the keypoints
    round_trip: float = 0.18  # bodies/s by which the flow back may miss, for it to count half
    flow_noise: float = 0.37  # bodies/s from the path, likewise

    def __post_init__(self) -> None:
        for name, most in (("smoothing", MAX_SMOOTHING), ("max_gap", MAX_GAP)):
            if not (math.isfinite(value := getattr(self, name)) and 0 <= value <= most):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} must be from 0 to {most:g} seconds, not {value:g}")
