"""Finding the frames in which a model has taken left for right."""

from collections.abc import Sequence

import numpy as np

from sepose.motion.media.clock import frame_rate
from sepose.motion.refining.settings import Settings
from sepose.motion.skeleton import Skeleton, plain_name, side_of, twins

_PARTS = {
    "legs": ("hip", "thigh", "knee", "ankle", "heel", "toe", "foot", "leg"),
    "arms": ("shoulder", "elbow", "wrist", "hand", "thumb", "finger", "pinky", "index", "arm"),
}
FACE = "face"
_WIDE = 0.1  # bodies
_APART = 3.5  # deviations of the noise
_RATE = 30  # frames a second


def paired_joints(joints: Sequence[str]) -> dict[str, np.ndarray]:
    """The (2, N) places of the left and right joints of the legs, the arms and the face."""
    names = list(map(plain_name, joints))
    pairs: dict[str, list[tuple[int, int]]] = {}
    for left, (name, right) in enumerate(zip(names, twins(names), strict=True)):
        if side_of(name) == "left" and right != left:
            limbs = (limb for limb, parts in _PARTS.items() if any(p in name for p in parts))
            pairs.setdefault(next(limbs, FACE), []).append((left, right))
    return {limb: np.transpose(places) for limb, places in pairs.items()}


def swap_sides(values: np.ndarray, pairs: np.ndarray, swapped: np.ndarray) -> np.ndarray:
    """(T, K, ...) `values`, with `pairs` exchanged in the frames that are `swapped`."""
    result = values.copy()
    result[np.ix_(swapped, pairs.ravel())] = values[np.ix_(swapped, pairs[::-1].ravel())]
    return result


def find_swaps(
    times: np.ndarray,
    points: np.ndarray,
    skeleton: Skeleton,
    sizes: np.ndarray,
    settings: Settings,
) -> dict[str, np.ndarray]:
    """For each of `paired_joints`, the frames of (T, K, 2) `points` in which to exchange it."""
    pairs = paired_joints(skeleton)
    found = {limb: np.zeros(len(times), bool) for limb in pairs}
    # At a high rate, one step shows no speed above the noise. So interleaved slower clips go first.
    stride = round(frame_rate(times) / _RATE) if len(times) > 1 else 1
    parts = [np.s_[first::stride] for first in range(stride if stride > 1 else 0)] + [np.s_[:]]
    for limb in (limb for limb in ("arms", "legs") if limb in pairs):
        # With the arms mended, a swap of the legs should not twist a trunk that faces the camera.
        twist = _squareness(points, skeleton, sizes) * (limb == "legs")
        rates = settings.swapped_cost + settings.twist_cost * twist
        for part in parts:
            swapped = np.zeros(len(times), bool)
            limbs = points[part][:, pairs[limb]]
            swapped[part] = _swaps(times[part], limbs, sizes[part], rates[part], settings)
            found[limb] ^= swapped
            points = swap_sides(points, pairs[limb], swapped)
    return found


def _squareness(points: np.ndarray, skeleton: Skeleton, sizes: np.ndarray) -> np.ndarray:
    """1 where the hips and the shoulders are wide and run the same way, and 0 side-on."""
    if not (ends := skeleton.places("left_hip", "left_shoulder", "right_hip", "right_shoulder")):
        return np.zeros(len(points))
    left, right = np.split(points[:, ends], 2, axis=1)
    widths = np.nan_to_num((left - right).prod(1).sum(-1) / (_WIDE * sizes) ** 2)
    return np.interp(widths, [0.25, 1], [0, 1])


def _swaps(
    times: np.ndarray, limbs: np.ndarray, sizes: np.ndarray, rates: np.ndarray, settings: Settings
) -> np.ndarray:
    """Which frames of (T, 2, N, 2) left and right joints to exchange, for the likeliest motion.

    Legs that cross keep their speeds, and legs that swap do not, so each step is judged by the one
    before it. Motion cannot say which side is which, so the model is taken to be mostly right:
    each second of a swap costs that frame's `rates`.
    """
    swapped = np.zeros(len(times), bool)
    seen = np.flatnonzero((~np.isnan(limbs[..., 0])).all(1).any(1))
    if len(seen) < 3:
        return swapped
    limbs, sizes = limbs[seen], sizes[seen]
    noise = max(settings.least_noise, _noise(limbs, sizes))
    costs = _step_costs(times[seen], limbs, sizes, noise, settings)
    costs[..., 1] += settings.swap_cost
    held = rates[seen] * np.median(np.diff(times))
    held[[0, -1]] += settings.swap_cost  # or a swap at an end of the track would pay for only one
    path = _cheapest_path(costs, held)
    # Where one limb hides the other throughout, a swap would only be fitting the noise.
    gaps = np.nanmedian(np.linalg.norm(limbs[:, 0] - limbs[:, 1], axis=-1), 1) / sizes
    spans = np.cumsum(np.diff(path, prepend=False))
    swapped[seen] = path & np.isin(spans, spans[gaps > _APART * noise])
    return swapped


def _step_costs(
    times: np.ndarray, limbs: np.ndarray, sizes: np.ndarray, noise: float, settings: Settings
) -> np.ndarray:
    """(T − 1, 2, 2): each step's cost, by whether the sides flip in the one before, and in it."""
    span = np.maximum(np.diff(times), 1e-4)
    last_span = np.r_[span[0], span[:-1]]
    # The best linear guess at a step from the last, when both are measured with noise.
    noise, speed = noise**2, settings.usual_speed**2
    kept = 1 - (settings.usual_acceleration * (span + last_span) / 2) ** 2 / (2 * speed)
    shared = np.maximum(kept * speed * span * last_span - noise, 0)
    carried = shared / (speed * last_span**2 + 2 * noise)
    variance = (speed * span**2 + 2 * noise - carried * shared) * sizes[1:] ** 2

    steps = np.stack([limbs[1:] - limbs[:-1], limbs[1:, ::-1] - limbs[:-1]], 1)
    comparable = ~np.isnan(steps).any((1, 2, 4))[:, None]
    costs = np.zeros((len(span), 2, 2))
    for before in (0, 1):
        last = np.zeros_like(limbs[1:])
        last[1:] = np.nan_to_num(limbs[1:-1] - (limbs[:-2, ::-1] if before else limbs[:-2]))
        for now in (0, 1):
            misses = ((steps[:, now] - carried[:, None, None, None] * last) ** 2).sum(-1)
            surprise = misses / variance[:, None, None]
            costs[:, before, now] = 2 * np.log1p(surprise / 2).sum((1, 2), where=comparable)
    return costs


def _noise(limbs: np.ndarray, sizes: np.ndarray) -> float:
    """The keypoints' deviation in body sizes, from the sum of both sides, which no swap alters."""
    jerks = np.linalg.norm(np.diff(limbs.sum(1), 3, axis=0), axis=-1) / sizes[3:, None]
    jerks = jerks[~np.isnan(jerks)]
    # The median length of a 2D normal is √(2 ln 2), and the sum has 2 × 20 times the variance.
    return float(np.median(jerks) / np.sqrt(80 * np.log(2))) if len(jerks) else 0.0


def _cheapest_path(costs: np.ndarray, swapped_costs: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm. A state is 2 × (the frame is swapped) + (the sides just flipped)."""
    totals, origins = [0, np.inf, swapped_costs[0], np.inf], []
    for cost, swapped_cost in zip(costs.tolist(), swapped_costs[1:].tolist(), strict=True):
        best = []
        for swapped, flip in ((0, 0), (0, 1), (1, 0), (1, 1)):
            last = 2 * (swapped ^ flip)
            total, origin = min(
                (totals[last] + cost[0][flip], last), (totals[last + 1] + cost[1][flip], last + 1)
            )
            best.append((total + swapped * swapped_cost, origin))
        totals = [total for total, _ in best]
        origins.append([origin for _, origin in best])
    path = [int(np.argmin(totals))]
    for choices in reversed(origins):
        path.append(choices[path[-1]])
    return np.array(path[::-1]) >= 2
