"""Bootstrap intervals over people."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import bootstrap

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A statistic of the people whose indices it is given, and how many there are."""

    statistic: Callable[[np.ndarray], float]
    people: int

    def summary(self, minus: "Estimate | None" = None) -> dict[str, float]:
        """The value, and the ends of its 95% interval; or those of a paired difference."""

        def statistic(some: np.ndarray) -> float:
            return self.statistic(some) - (minus.statistic(some) if minus else 0)

        everyone = np.arange(max(self.people, 2)) % self.people  # SciPy refuses a single person
        # A model that gives NaN has an infinite EE.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            low, high = bootstrap(
                [everyone],
                statistic,
                n_resamples=RESAMPLES,
                batch=100,
                method="percentile",
                random_state=np.random.default_rng(0),
            ).confidence_interval
            return {"value": float(statistic(everyone)), "low": float(low), "high": float(high)}


def pooled_mean(errors: np.ndarray) -> Estimate:
    """The mean of (N, ...) errors over all that are not NaN."""
    errors = errors.reshape(len(errors), -1)
    sums, counts = np.nansum(errors, 1, dtype=np.float64), (~np.isnan(errors)).sum(1)
    return Estimate(lambda people: sums[people].sum() / max(counts[people].sum(), 1), len(errors))
