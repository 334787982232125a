"""Giving tracks their poses, and trying other crops where one has gone wrong."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from sepose.motion.framing import box_of_axis
from sepose.motion.protocols import FramingModel, PoseModel
from sepose.motion.tracking import boxes
from sepose.motion.tracking.crops import AxisCrop, HeldCrop, PoseCrop, limb_places
from sepose.motion.tracking.settings import TrackerSettings
from sepose.motion.tracking.target import Target

_OTHER_TURNS = (90.0, -90.0, 180.0)
_UPRIGHT_BIAS = 0.15  # the score by which an upside-down crop must win, as few people are so
_LOYALTY = 0.05  # and that by which any must beat the crop in use
_BUST = 6  # joints
_SAME_BOX = 0.45  # the overlap that shows a pose to be of the person who was detected


class Poser:
    """Crops by the detector's boxes. It suits any model."""

    def __init__(self, model: PoseModel, tuned: TrackerSettings) -> None:
        self.model, self.tuned = model, tuned

    def score(self, track: Target) -> float:
        return float(track.pose[:, 2].mean())

    def follow(self, tracks: Sequence[Target], image: np.ndarray) -> bool:
        """Pose each track in its own crop. False if somebody's scores have collapsed."""
        self._pose([track for track in tracks if not track.confined], image)
        for track in tracks:
            if track.confined:
                self._pose([track], _only(image, track.box))
        return all(self.score(t) >= self.tuned.score_drop * t.usual_score for t in tracks)

    def confirm(
        self, track: Target, detected: np.ndarray, image: np.ndarray, axis: np.ndarray | None = None
    ) -> None:
        """Check the pose that a track has in this frame, if any, against a detector's box.

        A detector may also give the body's (2, 2) `axis`, as a `FramingModel` does.
        """
        if not (track.visible and self.tuned.hold) or cast(HeldCrop, track.crop).is_off(detected):
            if not track.visible or boxes.overlap(detected, track.box) < _SAME_BOX:
                track.forget_pose()  # the flow followed something else
            track.crop = HeldCrop(detected)
            track.place(detected, image)
            self.follow([track], image)
        track.visible, track.usual_score = True, self.score(track)

    def presence(self, track: Target) -> float | None:
        """The chance that anybody is in the track's crop, if the model says."""
        return track.crop.presence if isinstance(track.crop, AxisCrop) else None

    def is_sure(self, track: Target) -> bool:
        """Whether the pose is reason enough to keep somebody whom the detector has missed."""
        return False

    def is_believable(self, track: Target) -> bool:
        return True

    def settle(self, track: Target, image: np.ndarray) -> None:
        """End a frame."""
        track.crop.fit(track.seen)
        track.box = track.crop.box

    def confine(self, track: Target, image: np.ndarray) -> None:
        """Pose a track again, with all but its box blacked out."""
        track.confined = True
        track.forget_pose()
        self.follow([track], image)

    def _pose(self, tracks: Sequence[Target], image: np.ndarray) -> None:
        if not tracks:
            return
        for track, pose in zip(tracks, self._poses(tracks, image), strict=True):
            # A joint that the model does not give lies just outside the frame.
            nowhere = [-1, -1, 0, 0][: pose.shape[1]]
            track.pose = np.where(np.isfinite(pose).all(1, keepdims=True), pose, nowhere)

    def _poses(self, tracks: Sequence[Target], image: np.ndarray) -> Iterable[np.ndarray]:
        return self.model(image, *_crops(tracks), np.array([t.expected for t in tracks]))


class SelfFramingPoser(Poser):
    """Crops by the last pose, for a model that is `framed_by_pose`. Its scores must be chances."""

    def __init__(self, model: PoseModel, tuned: TrackerSettings) -> None:
        super().__init__(model, tuned)
        self._limbs = limb_places(model.skeleton)

    def score(self, track: Target) -> float:
        """The mean of the better half of the limb joints, as the rest may be out of sight."""
        return float(np.sort(track.pose[self._limbs, 2])[6:].mean())

    def follow(self, tracks: Sequence[Target], image: np.ndarray) -> bool:
        holding = super().follow(tracks, image)
        for track in tracks:
            if abs(track.crop.turn) > 120:  # a mistake would confirm itself in the next frame
                self._try(track, [self._crop(track.crop.box, 0.0)], track.box, image)
        whole = (track for track in tracks if track.usual_score >= self.tuned.believable)
        return holding and all(self.score(track) >= self.tuned.believable for track in whole)

    def confirm(
        self, track: Target, detected: np.ndarray, image: np.ndarray, axis: np.ndarray | None = None
    ) -> None:
        fits = track.visible and boxes.overlap(track.pose_box(), detected) > _SAME_BOX
        if track.confined:
            track.place(detected, image)
            if not fits:
                self.confine(track, image)
        elif not (fits and self.is_sure(track)):
            if not track.visible:
                track.pose = np.zeros_like(track.pose)
                track.crop = HeldCrop(detected)
            before = track.crop
            self._try(track, [self._first_crop(detected, axis)], detected, image)
            astray = not self.is_sure(track) and not (fits and self.is_believable(track))
            # Others would explain the doubt, and an axis says which way is up.
            if astray and not track.among_others and axis is None:
                turned = [self._crop(detected, turn) for turn in _OTHER_TURNS]
                self._try(track, turned, detected, image)
            if track.crop is not before:
                self._try(track, [self._own_crop(track)], detected, image, -_LOYALTY)
        track.place(detected, image)
        track.visible, track.usual_score = True, self.score(track)

    def confine(self, track: Target, image: np.ndarray) -> None:
        track.crop = self._crop(track.box, 0.0)
        super().confine(track, image)

    def is_sure(self, track: Target) -> bool:
        return self.score(track) >= self.tuned.sure

    def is_believable(self, track: Target) -> bool:
        """By their limbs, or by a sure head and shoulders."""
        best, best_limbs = np.sort(track.pose[:, 2])[-_BUST:], np.sort(track.pose[self._limbs, 2])
        bust = best.mean() >= self.tuned.sure and best_limbs[-2:].mean() >= self.tuned.believable
        return bool(bust or self.score(track) >= self.tuned.believable)

    def settle(self, track: Target, image: np.ndarray) -> None:
        track.usual_score = max(track.usual_score, self.score(track))
        track.place(track.pose_box(), image)

    def _crop(self, box: np.ndarray, turn: float) -> PoseCrop | AxisCrop:
        return PoseCrop(box, turn, self.model.skeleton, self.tuned)

    def _first_crop(self, detected: np.ndarray, axis: np.ndarray | None) -> PoseCrop | AxisCrop:
        return self._crop(detected, 0.0)

    def _own_crop(self, track: Target) -> PoseCrop | AxisCrop:
        """A new crop, framed by the track's pose."""
        crop = self._crop(track.crop.box, track.crop.turn)
        crop.fit(track.seen)
        return crop

    def _try(
        self,
        track: Target,
        crops: Iterable[PoseCrop | AxisCrop],
        person: np.ndarray,
        image: np.ndarray,
        loyalty: float = _LOYALTY,
    ) -> None:
        """Keep the best of the track's crop and these, for the `person` in that box."""

        def merit() -> float:
            astray = max(0, _SAME_BOX - boxes.overlap(track.pose_box(), person))
            return self.score(track) - 2 * astray - _UPRIGHT_BIAS * abs(track.crop.turn) / 180

        best = merit() + loyalty, track.crop, track.pose
        if isinstance(track.crop, HeldCrop):  # they have no pose yet
            best = -np.inf, *best[1:]
        track.forget_pose()
        for crop in crops:
            track.crop = crop
            super().follow([track], image)
            best = max(best, (merit(), crop, track.pose), key=lambda option: option[0])
        _, track.crop, track.pose = best


class AxisPoser(SelfFramingPoser):
    """Crops as a `FramingModel` asks, which is how it was trained."""

    model: FramingModel

    def _poses(self, tracks: Sequence[Target], image: np.ndarray) -> Iterable[np.ndarray]:
        poses, axes, presence = self.model.sight(image, *_crops(tracks))
        for track, axis, chance in zip(tracks, axes, presence, strict=True):
            crop = cast(AxisCrop, track.crop)
            crop.axis, crop.presence = axis, float(chance)
        return poses

    def _crop(self, box: np.ndarray, turn: float) -> AxisCrop:
        return AxisCrop(box, turn, self.tuned)

    def _first_crop(self, detected: np.ndarray, axis: np.ndarray | None) -> AxisCrop:
        return self._crop(detected, 0.0) if axis is None else self._crop(*box_of_axis(axis))

    def _own_crop(self, track: Target) -> AxisCrop:
        return self._first_crop(track.crop.box, cast(AxisCrop, track.crop).axis)


def _crops(tracks: Sequence[Target]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([t.crop.box for t in tracks]), np.array([t.crop.turn for t in tracks])


def _only(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.clip(0).astype(int)
    part, shown = np.s_[top : bottom + 1, left : right + 1], np.zeros(image.shape, image.dtype)
    shown[part] = image[part]
    return shown


def poser_for(model: PoseModel, tuned: TrackerSettings) -> Poser:
    if not (model.framed_by_pose and tuned.hold and limb_places(model.skeleton)):
        return Poser(model, tuned)
    return (AxisPoser if isinstance(model, FramingModel) else SelfFramingPoser)(model, tuned)
