"""Making a sharp photo of a whole person look like a frame of somebody's video."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from sepose.motion.framing import rotation, trunk, turn_of, turned_box
from sepose.motion.skeleton import ATHLETE_JOINTS

_NOWHERE = -1e5  # off every map
_ENOUGH_TO_FRAME = 8
_LEAST_JOINTS = 5
_EDGES = (*[(1, 1)] * 4, (1, -1), (0, 1), (0, -1))  # axis and sign; the bottom most often
_LONGEST_SMEAR = 0.05  # of the crop's side
_MOST_STRIPS = 4
_PADDING = 1.25  # as `GetBBoxCenterScale` adds


@TRANSFORMS.register_module()
class RandomCutOff(BaseTransform):
    """Blacken the image beyond a line through the person, as the frame's edge would.

    The joints beyond it, or beyond the true edge, stay labelled but move off the map.
    """

    def __init__(self, prob: float = 0.15) -> None:
        self.prob = prob

    def transform(self, results: dict) -> dict:
        image, points = results["img"], results["keypoints"][0]
        labelled = results["keypoints_visible"][0] > 0
        lost = labelled & ((points < -1) | (points > image.shape[1::-1])).any(1)
        if np.random.rand() < self.prob and (inside := labelled & ~lost).any():
            axis, sign = _EDGES[np.random.choice(len(_EDGES))]
            along = sign * points[:, axis]
            line = along[inside].max() - np.random.uniform(0.05, 0.6) * np.ptp(along[inside])
            if (inside & (along <= line)).sum() >= _LEAST_JOINTS:
                image, lost = image.copy(), lost | (labelled & (along > line))
                image.swapaxes(0, 1 - axis)[sign * np.arange(image.shape[1 - axis]) > line] = 0
        moved = np.where(lost[:, None], _NOWHERE, points).astype(np.float32)
        return {**results, "img": image, "keypoints": moved[None]}


@TRANSFORMS.register_module()
class RandomFraming(BaseTransform):
    """Frame a person of `AthleteDataset` as a detector or the last frame's pose might.

    It takes the place of `GetBBoxCenterScale` and `RandomBBoxTransform`.

    Args:
        upright_prob: how often the box is turned with the trunk, so that the person is upright.
        any_turn_prob: how often it has any turn at all. Otherwise it stands as the photo does.
        fitted_prob: how often it is fitted to the joints. Otherwise it is the dataset's.
        tilt: the standard deviation of a further turn, in degrees.
        zoom: the range of the box's size, over that of the joints.
        shift: the standard deviation of the centre, as a share of the box's side.
    """

    def __init__(
        self,
        upright_prob: float = 0.35,
        any_turn_prob: float = 0.05,
        fitted_prob: float = 0.6,
        tilt: float = 15,
        zoom: tuple[float, float] = (0.9, 1.6),
        shift: float = 0.04,
    ) -> None:
        self.upright_prob, self.any_turn_prob = upright_prob, any_turn_prob
        self.fitted_prob = fitted_prob
        self.tilt, self.zoom, self.shift = tilt, zoom, shift

    def transform(self, results: dict) -> dict:
        points = results["keypoints"][0]
        known = (results["keypoints_visible"][0] > 0) & (points[:, 0] > _NOWHERE / 2)
        up = trunk(np.where(known[:, None], points, np.nan), ATHLETE_JOINTS)
        turn, draw = np.random.normal(0, self.tilt), np.random.rand()
        if draw < self.any_turn_prob:
            turn = np.random.uniform(-180, 180)
        elif draw > 1 - self.upright_prob and np.isfinite(up).all():
            turn += turn_of(up)
        box, zoom = results["bbox"][0], np.exp(np.random.uniform(*np.log(self.zoom)))
        if known.sum() >= _ENOUGH_TO_FRAME and np.random.rand() < self.fitted_prob:
            box = turned_box(points[known], turn)
        else:
            zoom /= np.sqrt(np.prod(self.zoom))  # the dataset's own box, give or take
        side = (box[2:] - box[:2]).max() * zoom
        centre = (box[:2] + box[2:]) / 2 + np.random.normal(0, self.shift, 2) * side
        results["bbox_center"] = centre[None].astype(np.float32)
        results["bbox_scale"] = np.full((1, 2), _PADDING * side, np.float32)
        results["bbox_rotation"] = np.array([turn], np.float32)
        return results


@TRANSFORMS.register_module()
class RandomBlur(BaseTransform):
    """Spoil a crop as distance or movement would.

    Args:
        small_prob: how often it is shrunk and enlarged again.
        least_size: the smallest side to which it is shrunk, in pixels.
        motion_prob: how often it is smeared along a line.
    """

    def __init__(
        self, small_prob: float = 0.2, least_size: int = 80, motion_prob: float = 0.2
    ) -> None:
        self.small_prob, self.least_size = small_prob, least_size
        self.motion_prob = motion_prob

    def transform(self, results: dict) -> dict:
        crop = results["img"]
        side = max(crop.shape[:2])
        if np.random.rand() < self.motion_prob:
            length = 2 * round(np.random.uniform(0.3, 1) * _LONGEST_SMEAR * side / 2) + 1
            step = rotation(np.random.uniform(0, 180))[:, 0] * (length // 2)
            ends = (np.round(length // 2 + sign * step).astype(int).tolist() for sign in (-1, 1))
            kernel = cv2.line(np.zeros((length, length), np.float32), *ends, (1,))  # type: ignore[call-overload]
            crop = cv2.filter2D(crop, -1, kernel / kernel.sum())
        if np.random.rand() < self.small_prob:
            zoom = np.random.uniform(1, 2) * self.least_size / side
            small = cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            crop = cv2.resize(small, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        return {**results, "img": crop}


@TRANSFORMS.register_module()
class RandomOcclusion(BaseTransform):
    """Hide strips of a crop behind other parts of it, as rails and passers-by would."""

    def __init__(self, prob: float = 0.25) -> None:
        self.prob = prob

    def transform(self, results: dict) -> dict:
        if np.random.rand() >= self.prob:
            return results
        crop = results["img"]
        size, mask = np.array(crop.shape[1::-1]), np.zeros(crop.shape[:2], np.uint8)
        for _ in range(np.random.randint(1, _MOST_STRIPS + 1)):
            ends = (np.random.rand(2, 2) * size).astype(int).tolist()
            width = max(1, round(np.random.uniform(0.01, 0.07) * size.max()))
            cv2.line(mask, ends[0], ends[1], (1,), width)
        elsewhere = np.roll(crop, size[::-1] // 2, (0, 1))
        return {**results, "img": np.where(mask[..., None], elsewhere, crop)}
