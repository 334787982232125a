"""The default detector: a small network proposes people, and a pose network confirms them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from sepose.errors import InputError
from sepose.motion.framing import box_of_axis
from sepose.motion.protocols import Detector, FramingModel
from sepose.motion.tracking import boxes

Crop = tuple[np.ndarray, float]
"""A box, and its turn."""
_Candidate = tuple[Crop, np.ndarray, float]  # also a point on them, and the evidence so far

_TILE, _FINE_TILE = 0.45, 0.2  # of the frame's longer side
_LEAST_TILE = 224  # pixels: the network would learn no more from a smaller one
_SHARED = 0.3  # of a tile
_FACE = 0.75  # how far along a body's axis it lies
_REFRAMING = 0.125  # of a crop's side: if the pose network moves it more, it looks again
_SAME_PERSON = 0.5  # the share of one box that lies in another
# Evidence is a sum of log odds: the proposal's, the pose network's flag's, and its joints'. Each
# alone can be sure of a tripod.
_ANYBODY, _ANOTHER = 6.5, 9.0  # what the first person needs, and each further one
_SURE_POSE = 10.5  # a candidate who would need more from the pose network is not worth its time
_FOLLOWED = 1.0  # what having been followed is worth, in place of a proposal


class Finder:
    """Finds people in boxes as tight as any detector's, so it serves every top-down model.

    Args:
        propose: from an image and a square in it to each candidate's axis and score, (N, 5).
        judge: says who is really there, and where their joints are.
        open_for_crowds: opens a stronger detector, whose scores are on the same scale.
        record: what `describe` gives.
    """

    person_score = 0.8

    def __init__(
        self,
        propose: Callable[[np.ndarray, np.ndarray], np.ndarray],
        judge: FramingModel,
        open_for_crowds: Callable[[], Detector | None],
        record: dict,
    ) -> None:
        self._propose, self._judge = propose, judge
        self._open_for_crowds, self._record = open_for_crowds, record

    @cached_property
    def for_crowds(self) -> Detector | InputError | None:
        """The stronger detector, or why it cannot be had. A batch asks only once."""
        try:
            return self._open_for_crowds()
        except InputError as error:
            return error

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return np.reshape([person[:5] for person in self.find(image, None, [])], (-1, 5))

    def describe(self) -> dict:
        return self._record

    def find(
        self, image: np.ndarray, places: np.ndarray | None, followed: Sequence[Crop]
    ) -> list[np.ndarray]:
        """Each person's box, score and axis, in nine numbers. The arguments are a `Search`'s."""
        people: list[np.ndarray] = []  # with their evidence in place of a score, the best first

        def consider(candidates: Iterable[_Candidate]) -> None:
            for crop, landmark, evidence in candidates:
                # A tile that holds a part of somebody proposes many bodies on that part.
                sure = (person for person in people if person[4] >= _ANOTHER)
                if any(boxes.holds(person, landmark[None]) for person in sure):
                    continue
                needed = _ANOTHER if people and people[0][4] >= _ANYBODY else _ANYBODY
                if evidence + _SURE_POSE < needed:
                    continue
                if (new := self._judged(image, crop, evidence)) is None:
                    continue
                if all(new[4] > old[4] for old in people if _are_one(new, old)):
                    kept = [old for old in people if not _are_one(new, old)]
                    people[:] = sorted([*kept, new], key=lambda person: -person[4])

        consider(self._candidates(image, 1, None))
        consider((crop, boxes.centre(crop[0]), _FOLLOWED) for crop in followed)  # with no face too
        consider(self._candidates(image, _TILE, places))
        if (
            not (people and people[0][4] >= _ANYBODY)
            and _FINE_TILE * max(image.shape) > _LEAST_TILE
        ):
            consider(self._candidates(image, _FINE_TILE, places))
        for rank, person in enumerate(people):
            person[4] = expit(
                person[4] - (_ANOTHER if rank else _ANYBODY) + logit(self.person_score)
            )
        return people

    def _candidates(
        self, image: np.ndarray, share: float, places: np.ndarray | None
    ) -> Iterator[_Candidate]:
        """Those in squares that are a `share` of the frame, the best first."""
        size = np.array(image.shape[1::-1])
        side = np.ceil(share * size.max()).astype(int)
        squares = boxes.tiles(size, np.array([side, side]), _SHARED * side)
        wanted = (square for square in squares if places is None or boxes.holds(square, places))
        found = [row for square in wanted for row in self._propose(image, square)]
        for row in sorted(found, key=lambda row: -row[4]):
            hips, top = axis = row[:4].reshape(2, 2)
            # The more squares there are, the likelier it is that one holds a look-alike.
            evidence = logit(row[4]) - np.log(len(squares))
            yield box_of_axis(axis), hips + _FACE * (top - hips), evidence

    def _judged(self, image: np.ndarray, crop: Crop, evidence: float) -> np.ndarray | None:
        for _ in range(2):
            box, turn = crop
            (pose,), (axis,), (presence,) = self._judge.sight(image, box[None], np.array([turn]))
            if presence < 1 / 2:
                return None
            crop = box_of_axis(axis)
            if np.abs(crop[0] - box).max() < _REFRAMING * boxes.side(box):
                break
        joints = pose[pose[:, 2] >= 1 / 2, :2]
        if len(joints) < 2:
            return None
        shown = np.sort(pose[:, 2])[len(pose) // 2 :].mean()  # the rest may be out of sight
        evidence += logit(presence) + logit(shown)
        return np.concatenate([boxes.of_body(joints, image.shape[1::-1]), [evidence], axis.ravel()])


def _are_one(first: np.ndarray, second: np.ndarray) -> bool:
    return boxes.nesting(first, second) > _SAME_PERSON
