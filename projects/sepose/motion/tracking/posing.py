"""Giving tracks their poses, and trying other crops where one has gone wrong."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from sepose.motion.protocols import PoseModel
from sepose.motion.tracking import boxes
from sepose.motion.tracking.crops import HeldCrop, PoseCrop, limb_places
from sepose.motion.tracking.feet import with_feet_on_their_legs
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

    def confirm(self, track: Target, detected: np.ndarray, image: np.ndarray) -> None:
        """Check the pose that a track has in this frame, if any, against a detector's box."""
        if not (track.visible and self.tuned.hold) or cast(HeldCrop, track.crop).is_off(detected):
            if not track.visible or boxes.overlap(detected, track.box) < _SAME_BOX:
                track.forget_pose()  # the flow followed something else
            track.crop = HeldCrop(detected)
            track.place(detected, image)
            self.follow([track], image)
        track.visible, track.usual_score = True, self.score(track)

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
        if tracks:
            poses = self.model(
                image,
                np.array([track.crop.box for track in tracks]),
                np.array([track.crop.turn for track in tracks]),
                np.array([track.expected for track in tracks]),
            )
            for track, pose in zip(tracks, poses, strict=True):
                given = np.where(np.isfinite(pose).all(1, keepdims=True), pose, np.nan)
                if self.tuned.hold:
                    given = with_feet_on_their_legs(given, self.model.skeleton)
                # A joint that the model does not give lies just outside the frame.
                track.pose = np.where(np.isnan(given), [-1, -1, 0], given)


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
                self._try(track, track.crop.box, [0.0], track.box, image)
        whole = (track for track in tracks if track.usual_score >= self.tuned.believable)
        return holding and all(self.score(track) >= self.tuned.believable for track in whole)

    def confirm(self, track: Target, detected: np.ndarray, image: np.ndarray) -> None:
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
            self._try(track, detected, [0.0], detected, image)
            astray = not self.is_sure(track) and not (fits and self.is_believable(track))
            if astray and not track.among_others:  # who would explain the doubt
                self._try(track, detected, _OTHER_TURNS, detected, image)
            if track.crop is not before:
                self._try(track, None, [track.crop.turn], detected, image)
        track.place(detected, image)
        track.visible, track.usual_score = True, self.score(track)

    def confine(self, track: Target, image: np.ndarray) -> None:
        track.crop = PoseCrop(track.box, 0.0, self.model.skeleton, self.tuned)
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

    def _try(
        self,
        track: Target,
        box: np.ndarray | None,
        turns: Sequence[float],
        person: np.ndarray,
        image: np.ndarray,
    ) -> None:
        """Keep the best of the track's crop and these. With no `box`, its pose frames one."""

        def merit() -> float:
            astray = max(0, _SAME_BOX - boxes.overlap(track.pose_box(), person))
            return self.score(track) - 2 * astray - _UPRIGHT_BIAS * abs(track.crop.turn) / 180

        best = merit() + (-_LOYALTY if box is None else _LOYALTY), track.crop, track.pose
        if isinstance(track.crop, HeldCrop):  # they have no pose yet
            best = -np.inf, *best[1:]
        track.forget_pose()
        for turn in turns:
            start = track.crop.box if box is None else box
            track.crop = PoseCrop(start, turn, self.model.skeleton, self.tuned)
            if box is None:
                track.crop.fit(track.seen)
            super().follow([track], image)
            best = max(best, (merit(), track.crop, track.pose), key=lambda option: option[0])
        _, track.crop, track.pose = best


def _only(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.clip(0).astype(int)
    part, shown = np.s_[top : bottom + 1, left : right + 1], np.zeros(image.shape, image.dtype)
    shown[part] = image[part]
    return shown


def poser_for(model: PoseModel, tuned: TrackerSettings) -> Poser:
    frames_itself = model.framed_by_pose and tuned.hold and limb_places(model.skeleton)
    return (SelfFramingPoser if frames_itself else Poser)(model, tuned)
