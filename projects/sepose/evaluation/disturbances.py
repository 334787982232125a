"""The ways in which EE disturbs a person's crop."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from sepose.errors import InputError, require_choice

MODES = ("circular", "window", "subpixel", "box", "pan", "noise")  # measured by default
ALL_MODES = (*MODES, "worst", "whole_pan")  # a mode's place here seeds its noise
SHIFTED_MODES = ("circular", "window")
CURVE_SHIFTS = range(1, 9)
MAX_SHIFTS = 1024

STOCK_PADDING = 1.25
CENTRE_NOISE = 0.01  # of the crop's side
LOG_SCALE_NOISE = 0.02
PAN_RANGE = 32  # source pixels, along each axis
GREY_NOISE = 2  # σ, in grey levels
GRID = (0, 3, 6, 9)  # the shifts of `worst` on each axis: every phase of a stride of 4


class Disturbance(NamedTuple):
    """A mode and, for `circular` and `window`, an (x, y) shift in crop pixels."""

    mode: str
    shift: tuple[int, int] = (0, 0)

    def __str__(self) -> str:
        if self.mode not in SHIFTED_MODES:
            return self.mode
        return f"{self.mode}({self.shift[0]},{self.shift[1]})"


PersonErrors = dict[Disturbance, np.ndarray]
"""For each disturbance, (K,) distances in crop pixels, NaN where the joint is not labelled."""


def list_disturbances(
    modes: Sequence[str], shifts: Iterable[int | Sequence[int]]
) -> list[Disturbance]:
    """Every mode, at every shift where it takes one. A shift `s` stands for `(s, s)`."""
    pairs = [(shift, shift) if np.ndim(shift) == 0 else shift for shift in shifts]
    if not 1 <= len(pairs) <= MAX_SHIFTS:
        raise InputError(f"EE takes 1 to {MAX_SHIFTS} shifts, not {len(pairs)}")
    whole = []
    for pair in map(np.array, pairs):
        if pair.shape != (2,) or pair.dtype.kind != "i":
            raise InputError(f"an EE shift is a whole number or a pair of them, not {pair}")
        whole.append((int(pair[0]), int(pair[1])))
    disturbances = []
    for mode in modes:
        require_choice("an EE mode", mode, ALL_MODES)
        disturbances += [
            Disturbance(mode, shift) for shift in (whole if mode in SHIFTED_MODES else [(0, 0)])
        ]
    return list(dict.fromkeys(disturbances))


class Scene(NamedTuple):
    """A person's data as a test pipeline takes it, and how far the image was moved to make it."""

    data: dict
    moved: np.ndarray | float = 0


def crop_pixel_size(data: dict, input_size: np.ndarray) -> float:
    """EE's unit: the image pixels in one pixel of the stock crop of the person's box."""
    _, size = centre_and_size(data)
    return float((size * STOCK_PADDING / input_size).max())


def disturbed_scenes(
    data: dict, disturbance: Disturbance, input_size: np.ndarray, seed: Sequence[int]
) -> tuple[Scene | None, list[Scene]]:
    """A scene, and those to compare with it, in any mode but `circular`.

    None is the undisturbed one. If the person's `img` is None, only their box is disturbed.
    """
    mode, image = disturbance.mode, data["img"]
    shifts: dict[str, Sequence[Sequence[float]]] = {
        "window": [disturbance.shift],
        "subpixel": [(0.5, 0.5)],
        "worst": list(product(GRID, GRID))[1:],
    }
    if mode in shifts:
        return None, [Scene(with_shift(data, shift, input_size)) for shift in shifts[mode]]
    random = np.random.default_rng([*seed, ALL_MODES.index(mode)])
    if mode == "noise":
        return None, [Scene(data if image is None else {**data, "img": _grainy(image, random)})]
    if mode == "box":
        before, after = (Scene(with_box_noise(data, input_size, random)) for _ in range(2))
        return before, [after]

    def panned(moved: np.ndarray) -> Scene:
        person = with_box_noise(data, input_size, random, moved=moved)
        if image is not None:
            person["img"] = _on_canvas(image, moved)
            person["img_shape"] = person["ori_shape"] = person["img"].shape[:2]
        return Scene(person, moved)

    # OpenCV resamples in steps of 1/32 pixel, so any finer amount would not be the true one.
    steps = 1 if mode == "whole_pan" else 32
    pan = np.round(random.uniform(-PAN_RANGE, PAN_RANGE, 2) * steps) / steps
    return panned(np.full(2, float(PAN_RANGE))), [panned(pan + PAN_RANGE)]


def with_shift(data: dict, shift: Sequence[float], input_size: np.ndarray) -> dict:
    """A person whose box has moved against `shift`, so that they move with it, as under a roll."""
    return _with_moved_box(data, -np.array(shift) * crop_pixel_size(data, input_size))


def with_box_noise(
    data: dict,
    input_size: np.ndarray,
    random: np.random.Generator,
    strength: float = 1,
    moved: np.ndarray | float = 0,
) -> dict:
    """A person whose box has `moved`, and has `strength` times the noise of the `box` mode."""
    crop_side = input_size * crop_pixel_size(data, input_size)
    slip = random.normal(0, strength * CENTRE_NOISE, 2) * crop_side
    zoom = float(np.exp(random.normal(0, strength * LOG_SCALE_NOISE)))
    return _with_moved_box(data, moved + slip, zoom)


def with_box(data: dict, corners: np.ndarray) -> dict:
    """A person with the box (x1, y1, x2, y2), in each of the forms that their dataset gives."""
    return _with_centre_and_size(data, (corners[:2] + corners[2:]) / 2, corners[2:] - corners[:2])


def centre_and_size(data: dict) -> tuple[np.ndarray, np.ndarray]:
    """Of a person's box, before any padding."""
    if "bbox_center" in data and "bbox_scale" in data:  # as MPII gives them
        return data["bbox_center"][0], data["bbox_scale"][0]
    corners = data["bbox"].reshape(2, 2)
    return corners.mean(0), corners[1] - corners[0]


def _with_moved_box(data: dict, move: np.ndarray, zoom: float = 1.0) -> dict:
    centre, size = centre_and_size(data)
    return _with_centre_and_size(data, centre + move, size * zoom)


def _with_centre_and_size(data: dict, centre: np.ndarray, size: np.ndarray) -> dict:
    box = {"bbox": np.concatenate([centre - size / 2, centre + size / 2])}
    if "bbox_center" in data and "bbox_scale" in data:
        box |= {"bbox_center": centre, "bbox_scale": size}
    return {**data, **{key: value[None].astype(np.float32) for key, value in box.items()}}


def _grainy(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    grain = GREY_NOISE * random.standard_normal(image.shape, np.float32)
    return (image + grain).round().clip(0, 255).astype(image.dtype)


def _on_canvas(image: np.ndarray, origin: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    canvas = (width + 2 * PAN_RANGE, height + 2 * PAN_RANGE)
    # Lanczos, since a linear kernel would blur the moved image and not the other.
    matrix = np.column_stack([np.eye(2), origin])
    return cv2.warpAffine(image, matrix, canvas, flags=cv2.INTER_LANCZOS4)
