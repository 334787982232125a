"""Draw docs/images/angles.png, which defines each angle of `sepose analyse` on a made-up pose."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body

BLUE, GREY = "#0b62b0", "#b8c0ca"
CHAINS = (("shoulder", "hip", "knee", "ankle", "heel", "big_toe"), ("shoulder", "elbow", "wrist"))
Pose = dict[str, complex]


def bone(length: float, degrees: float) -> complex:
    return length * np.exp(1j * np.radians(degrees))


def limbs(side: str, hip: complex, shoulder: complex, *directions: float) -> Pose:
    """`directions` are the thigh's, shank's, arm's and forearm's, anticlockwise from the right."""
    thigh, shank, arm, forearm = map(bone, (43, 43, 32, 27), directions)
    points = {"hip": hip, "knee": hip + thigh, "ankle": hip + thigh + shank}
    points |= {"shoulder": shoulder, "elbow": shoulder + arm, "wrist": shoulder + arm + forearm}
    return {f"{side}_{part}": point for part, point in points.items()}


def draw(axes: Axes, pose: Pose, name: str, pivot: complex, zero: complex, limb: complex) -> None:
    """The angle runs about `pivot`, from the direction `zero` to that of `limb`."""
    for side in ("left", "right"):
        for chain in CHAINS:
            line = np.array([pose[key] for part in chain if (key := f"{side}_{part}") in pose])
            axes.plot(line.real, line.imag, color=GREY, lw=2.5, solid_capstyle="round")
    for part in ("hip", "shoulder"):
        line = np.array([point for joint, point in pose.items() if joint.endswith(part)])
        axes.plot(line.real, line.imag, color=GREY, lw=2.5)
    head = line.mean() * 1.35
    axes.plot(head.real, head.imag, "o", color=GREY, ms=12)
    zero, limb = (36 * way / abs(way) for way in (zero, limb))
    arc = 0.75 * zero * np.exp(1j * np.linspace(0, np.angle(limb / zero)))
    for ways, colour, style in (([0, zero], "k", ":"), ([0, limb], BLUE, "-"), (arc, BLUE, "-")):
        line = pivot + np.array(ways)
        axes.plot(line.real, line.imag, style, color=colour, lw=1.5)
    # The label is the product's own reading of the pose.
    pixels = np.array([[(point.real, -point.imag) for point in pose.values()]])
    found = angles(Body(np.zeros(1), list(pose), pixels))
    degrees = found.get(name, found.get(f"left_{name}", pixels))[0]
    axes.set_title(f"{name}\n{degrees:+.0f}°", fontsize=9)
    axes.set(xlim=(-55, 85), ylim=(-100, 85), aspect="equal")
    axes.set_axis_off()


def main() -> None:
    side = limbs("left", 0, trunk := bone(50, 65), -50, -120, -65, 0)
    side["left_heel"] = side["left_ankle"] - 4 - 7j
    side["left_big_toe"] = side["left_heel"] + 24
    thigh, shank, _, foot = (
        side[f"left_{b}"] - side[f"left_{a}"] for a, b in pairwise(CHAINS[0][1:])
    )
    arm, forearm = (side[f"left_{b}"] - side[f"left_{a}"] for a, b in pairwise(CHAINS[1]))
    panels = [
        (side, "knee", side["left_knee"], thigh, shank),
        (side, "hip", 0, -trunk, thigh),
        (side, "ankle", side["left_heel"], shank * 1j, foot),
        (side, "shoulder", trunk, -trunk, arm),
        (side, "elbow", side["left_elbow"], arm, forearm),
        (side, "trunk", 0, 1j, trunk),
        (side, "thigh", 0, -1j, thigh),
        (side, "shank", side["left_ankle"], 1j, -shank),
    ]
    trunk = bone(50, 78)
    front = limbs("left", 11, trunk + 18, -80, -60, -45, -45)
    front |= limbs("right", -11, trunk - 18, -90, -90, -110, -110)
    panels += [
        (front, "knee_valgus", front["left_knee"], bone(1, -80), bone(1, -60)),
        (front, "hip_abduction", 11, -trunk, bone(1, -80)),
        (front, "shoulder_abduction", trunk + 18, -trunk, bone(1, -45)),
        (front, "trunk_side_lean", 0, 1j, trunk),
    ]
    figure = Figure((8.4, 4), layout="constrained")
    for axes, panel in zip(figure.subplots(2, 6).flat, panels, strict=True):
        draw(axes, *panel)
    path = Path(__file__).parents[1] / "docs/images/angles.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main()
