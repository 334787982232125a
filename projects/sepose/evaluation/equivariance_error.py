"""The EE metric."""

from collections.abc import Sequence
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
    list_disturbances,
)
from sepose.evaluation.measure import PersonErrors


@METRICS.register_module()
class EquivarianceError(BaseMetric):
    """The mean, median and 95th percentile of EE over labelled joints, in crop pixels.

    `EquivarianceHook` runs the model and hands this metric the errors.

    Args:
        modes: any of 'circular', 'window', 'subpixel', 'box' and 'pan'.
        shifts: for the first two modes, whole crop pixels, each `(x, y)` or `s` for `(s, s)`.
        curve: also measure shifts 1 to 8, report them pooled, and draw them.
        seed: of the noise in 'box' and 'pan'.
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
        self._curve_file: Path | None = None

    def receive(self, errors: list[PersonErrors], population: int, curve_file: Path) -> None:
        """Take this process's share of the errors of `population` people."""
        self.results, self._population, self._curve_file = errors, population, curve_file

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        if self._population is None:
            raise InputError(
                "the EquivarianceError metric needs its hook: add "
                "default_hooks = dict(equivariance=dict(type='EquivarianceHook')) to the config"
            )

    def evaluate(self, size: int) -> dict[str, float]:
        # `size` may count a detector's boxes, and EE is measured on the labelled people.
        return super().evaluate(self._population)

    def compute_metrics(self, results: list[PersonErrors]) -> dict[str, float]:
        def pooled(*disturbances: Disturbance) -> np.ndarray:
            errors = np.array([[person[d] for d in disturbances] for person in results])
            return errors[~np.isnan(errors)].astype(np.float64)

        groups = {name: pooled(*disturbances) for name, disturbances in self.columns.items()}
        for mode in self.curve_modes:
            steps = list_disturbances([mode], CURVE_SHIFTS)
            self.curves[mode] = {0: 0.0} | {d.shift[0]: float(pooled(d).mean()) for d in steps}
        if self.curves and self._curve_file:
            save_curves({"": self.curves}, self._curve_file)
            print_log(f"Saved the EE curve to {self._curve_file}", "current")
        return {
            f"{name}/{statistic}": float(value)
            for name, errors in groups.items()
            for statistic, value in (
                ("mean", errors.mean()),
                ("median", np.median(errors)),
                ("p95", np.percentile(errors, 95)),
            )
        }
