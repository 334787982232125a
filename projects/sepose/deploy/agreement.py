"""How closely an exported model's keypoints match PyTorch's."""

from dataclasses import dataclass

import numpy as np

CONFIDENT = 0.3
TOLERANCE = 0.01  # crop pixels
REQUIRED = 0.999
SCORE_TOLERANCE = 1e-3
JUMP = 1.0  # crop pixels
MOST_FLIPS = 0.05


@dataclass(frozen=True)
class Agreement:
    """Counts of joints. Rounding can tip a near tie between phases or peaks either way."""

    compared: int
    close: int
    flipped_phases: int
    flipped_peaks: int
    confident: bool

    @classmethod
    def between(cls, exported: np.ndarray, reference: np.ndarray, has_phases: bool) -> "Agreement":
        """From (N, K, 3) x, y and score. If few joints are confident, the better half serves."""
        scores = reference[..., 2]
        confident = bool((scores > CONFIDENT).sum() >= scores.shape[1])
        chosen = scores > CONFIDENT if confident else scores >= np.median(scores)
        distance = np.linalg.norm((exported - reference)[..., :2], axis=-1)
        same_score = np.abs(exported[..., 2] - scores) <= SCORE_TOLERANCE * max(1, scores.max())
        # Another phase changes a crop's maps. Another peak, of the same height, only moves a joint.
        phase = has_phases & ~same_score.all(1, keepdims=True)
        peak = ~phase & same_score & (distance > JUMP)
        close = ~phase & same_score & (distance <= TOLERANCE)
        counts = [int((chosen & kind).sum()) for kind in (True, close, phase, peak)]
        return cls(counts[0], counts[1], counts[2], counts[3], confident)

    @property
    def holds(self) -> bool:
        flips = self.flipped_phases + self.flipped_peaks
        rest = self.compared - flips
        return 0 < REQUIRED * rest <= self.close and flips <= MOST_FLIPS * self.compared

    def __str__(self) -> str:
        which = f"that score above {CONFIDENT}" if self.confident else "that score best"
        return (
            f"of {self.compared} joints {which}, {self.close} are within {TOLERANCE} px of "
            f"PyTorch's, {self.flipped_phases} have a flipped phase, and {self.flipped_peaks} a "
            "flipped peak"
        )
