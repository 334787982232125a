"""The EE metric."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from mmpose.registry import METRICS

from sepose.errors import InputError
from sepose.evaluation.curve import Curve, save_curves
from sepose.evaluation.disturbances import (
    CURVE_SHIFTS,
    MODES,
    SHIFTED_MODES,
    Disturbance,
    PersonErrors,
    list_disturbances,
)


@METRICS.register_module()
class EquivarianceError(BaseMetric):
    """The mean, median and 95th percentile of EE over labelled joints, in crop pixels.

    `EquivarianceHook` runs the model and hands this metric the errors. Beside them come the mean
    and median of a fixed pose, which never looks at the image.

    Args:
        modes: any of 'circular', 'window', 'subpixel', 'box', 'pan' and 'noise', which are the
            default, and of 'worst' and 'whole_pan'.
        shifts: for the first two modes, whole crop pixels, each `(x, y)` or `s` for `(s, s)`.
        curve: also measure shifts 1 to 8, report them pooled, and draw them.
        seed: of the noise in the modes that have any.
        **options: as for MMEngine's metrics.
    """

    default_prefix = "EE"

    def __init__(
        self,
        modes: str | Sequence[str] = MODES,
        shifts: int | Sequence[int | Sequence[int]] = (1,),
        curve: bool = True,
        seed: int = 0,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        modes = [modes] if isinstance(modes, str) else modes
        self.reported = list_disturbances(
            modes, shifts if isinstance(shifts, Sequence) else [shifts]
        )
        self.curve_modes = [mode for mode in SHIFTED_MODES if curve and mode in modes]
        self.columns = {str(disturbance): [disturbance] for disturbance in self.reported}
        for mode in self.curve_modes:
            self.columns[f"{mode}(1-8)"] = list_disturbances([mode], CURVE_SHIFTS)
        self.disturbances = list(dict.fromkeys(chain(*self.columns.values())))
        if not isinstance(seed, int) or seed < 0:
            raise InputError(f"EE's seed is a whole number of 0 or more, not {seed!r}")
        self.seed = seed
        self.curves: dict[str, Curve] = {}
        self._population: int | None = None
        self._fixed: Iterable[PersonErrors] = ()
        self._curve_file: Path | None = None

    def receive(
        self,
        errors: list[PersonErrors],
        population: int,
        curve_file: Path,
        fixed: Iterable[PersonErrors],
    ) -> None:
        """Take this process's share of the errors of `population` people, and all of `fixed`."""
        self.results, self._population, self._curve_file = errors, population, curve_file
        self._fixed = fixed

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        if self._population is None:
            raise InputError(
                "the EquivarianceError metric needs its hook: add "
                "default_hooks = dict(equivariance=dict(type='EquivarianceHook')) to the config"
            )

    def evaluate(self, size: int) -> dict[str, float]:
        # `size` may count a detector's boxes, and EE is measured on the labelled people.
        return super().evaluate(self._population)

    def curves_of(self, people: Sequence[PersonErrors]) -> dict[str, Curve]:
        """The curve of each mode that has one."""
        return {
            mode: {0: 0.0}
            | {d.shift[0]: pooled(people, [d]).mean() for d in self.columns[f"{mode}(1-8)"]}
            for mode in self.curve_modes
        }

    def compute_metrics(self, results: list[PersonErrors]) -> dict[str, float]:
        self.curves = self.curves_of(results)
        if self.curves and self._curve_file:
            save_curves({"this model": self.curves}, self._curve_file)
            print_log(f"Saved the EE curve to {self._curve_file}", "current")
        fixed = list(self._fixed)
        metrics: dict[str, float] = {}
        for name, disturbances in self.columns.items():
            errors, blind = pooled(results, disturbances), pooled(fixed, disturbances)
            metrics |= {
                f"{name}/mean": errors.mean(),
                f"{name}/median": np.median(errors),
                f"{name}/p95": np.percentile(errors, 95),
                f"{name}/fixed_pose_mean": blind.mean(),
                f"{name}/fixed_pose_median": np.median(blind),
            }
        return {name: float(value) for name, value in metrics.items()}


def pooled(people: Sequence[PersonErrors], disturbances: Sequence[Disturbance]) -> np.ndarray:
    """The errors of every labelled joint under these disturbances, in one flat array."""
    errors = np.array([[person[d] for d in disturbances] for person in people], np.float64)
    return errors[~np.isnan(errors)]
