"""Bootstrap intervals over people."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 1000
_PERCENTILES = (2.5, 97.5)


class Estimate:
    """A statistic of `people` people, and its value on each of a fixed set of resamples.

    The resamples depend only on the count, so a difference between two estimates is paired.
    """

    def __init__(self, statistic: Callable[[np.ndarray], float], people: int) -> None:
        random = np.random.default_rng(0)
        self.value = statistic(np.arange(people))
        self.resampled = np.array(
            [statistic(random.integers(people, size=people)) for _ in range(RESAMPLES)]
        )

    def summary(self, minus: "Estimate | None" = None) -> dict[str, float]:
        """The value, and the ends of its 95% interval; or those of a difference."""
        value, resampled = self.value, self.resampled
        with np.errstate(invalid="ignore"):  # a model that gives NaN has an infinite EE
            if minus is not None:
                value, resampled = value - minus.value, resampled - minus.resampled
            low, high = np.percentile(resampled, _PERCENTILES)
        return {"value": float(value), "low": float(low), "high": float(high)}


def pooled_mean(errors: np.ndarray) -> Estimate:
    """The mean of (N, ...) errors over all that are not NaN."""
    errors = errors.reshape(len(errors), -1)
    sums, counts = np.nansum(errors, 1, dtype=np.float64), (~np.isnan(errors)).sum(1)
    return Estimate(lambda people: sums[people].sum() / max(counts[people].sum(), 1), len(errors))
