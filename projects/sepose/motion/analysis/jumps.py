"""Jumps, from any view. In the air the body falls freely, and on landing the toes stop at once."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import find_peaks

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.signals import between, first_fall, mean_of_known, median_of_known
from sepose.motion.analysis.steps import LIFT_OFF, STRIKE, Event, events_of
from sepose.motion.skeleton import SIDES

GRAVITY = 9.81
# Gravity in leg lengths a second squared, for legs of 1.1 m to 0.45 m, with room for error.
_FREE_FALL = (7.0, 26.0)
_SLOWEST_LANDING = 1.3  # leg lengths a second, as after a jump of 6 cm
# Blur spreads a sudden stop evenly about its moment, and toes touch a little before they stop.
_TOUCH = 2 / 3  # of their fastest fall
_GLANCE = 0.15  # seconds around an event in which to look
_LEVEL = 0.15  # leg lengths between feet, or between floors, that count as level
_FLIGHTS = (0.2, 2.0)  # seconds, from a hop of 5 cm to a trampoline
_MASSES = {"shoulder": 0.36, "hip": 0.4, "knee": 0.17, "ankle": 0.07}


@dataclass(frozen=True)
class Jump:
    """Each foot's times, in the order of SIDES. NaN is a foot or an end that was not seen."""

    lift_offs: np.ndarray
    strikes: np.ndarray
    level: bool = False  # whether it lands as high as it took off

    @property
    def flight(self) -> float:
        flight = np.fmin(*self.strikes) - np.fmax(*self.lift_offs)
        return float(flight) if flight > 0 else np.nan

    @property
    def events(self) -> list[Event]:
        return events_of(self.lift_offs, (0, 1), LIFT_OFF) + events_of(self.strikes, (0, 1), STRIKE)

    @property
    def height(self) -> float:
        """Metres, from the time in the air."""
        return GRAVITY * self.flight**2 / 8 if self.level else np.nan


def find_jumps(body: Body) -> list[Jump]:
    """Whole jumps, and landings whose take-off was not seen."""
    times = body.times
    centre = _centre_of_mass(body)
    height, hips = centre[:, 1], body.middle("hip")[:, 1]
    rising = body.velocity(centre)[:, 1]
    toes = np.array([body[f"{side}_big_toe"] for side in SIDES])
    toes_rising = np.array([body.velocity(toe)[:, 1] for toe in toes])
    floor = body.lowest("big_toe")
    low = (toes[..., 1] - floor) / body.leg < _LEVEL
    landings = _landings(times, rising, toes_rising, low)
    # A take-off is a landing played backwards.
    reverse = _landings(-times[::-1], -rising[::-1], -toes_rising[:, ::-1], low[:, ::-1])
    ends = [(-moments, False) for moments in reverse] + [(moments, True) for moments in landings]
    jumps: list[Jump] = []
    unseen = np.full(2, np.nan)
    for moments, lands in sorted(ends, key=lambda end: np.fmin(*end[0])):
        if not lands:
            jumps.append(Jump(moments, unseen))
            continue
        if jumps and np.fmin(*moments) - np.fmin(*jumps[-1].strikes) < _GLANCE:
            continue  # the hips of one landing may slow twice
        if jumps and np.isnan(jumps[-1].strikes).all():
            start, end = np.fmax(*jumps[-1].lift_offs), np.fmin(*moments)
            flight = between(times, start, end)
            if _FLIGHTS[0] < end - start < _FLIGHTS[1] and _falls_freely(body, height, flight):
                # Landing with tucked legs lengthens a flight just as a lower floor does.
                drops = [np.ptp(np.interp([start, end], times, y)) for y in (floor, hips)]
                level = bool(np.max(drops) < _LEVEL * body.leg[flight.start])
                jumps[-1] = Jump(jumps[-1].lift_offs, moments, level)
                continue
        # With no flight to confirm it, a landing must follow a real drop, as from a box.
        fall = between(times, np.fmin(*moments) - 2 * _GLANCE, np.fmin(*moments))
        if all(np.ptp(y[fall]) > _LEVEL * body.leg[fall.start] for y in (floor, height)):
            jumps.append(Jump(unseen, moments))
    return [jump for jump in jumps if not np.isnan(jump.strikes).all()]


def _centre_of_mass(body: Body) -> np.ndarray:
    """It keeps to a parabola even when the legs are tucked, as the hips do not."""
    parts = {part: body.middle(part)[:, :2] for part in _MASSES}
    seen = [part for part in parts if not np.isnan(parts[part]).all()] or list(parts)
    return np.average([parts[p] for p in seen], 0, [_MASSES[p] for p in seen])


def _landings(
    times: np.ndarray, rising: np.ndarray, toes_rising: np.ndarray, low: np.ndarray
) -> list[np.ndarray]:
    """For each landing, the (2,) times at which the feet strike."""
    found = []
    sinking = np.r_[np.nan_to_num(-rising), 0]  # a clip may end before the body has slowed
    peaks, _ = find_peaks(sinking, _SLOWEST_LANDING, prominence=_SLOWEST_LANDING / 4)
    for peak in peaks:
        before = between(times, times[peak] - 2 * _GLANCE, times[peak])
        gain = np.fmax.reduce(rising[before]) - rising[peak]
        if not gain > _FREE_FALL[0] * _GLANCE:
            continue
        strikes = np.full(2, np.nan)
        near = slice(before.start, np.searchsorted(times, times[peak] + _GLANCE))
        for side, falling in enumerate(-toes_rising[:, near]):
            fastest = np.nan_to_num(falling[: peak + 1 - near.start]).argmax()
            time = first_fall(times[near][fastest:], falling[fastest:], falling[fastest] * _TOUCH)
            if not (falling[fastest] > -rising[peak] / 2 and time < times[peak] + _GLANCE * 2 / 3):
                continue
            # They stay still while the body sinks on, as they would not if it hung from its arms.
            after = toes_rising[side, between(times, time + _GLANCE / 3, time + 1.3 * _GLANCE)]
            moving = abs(median_of_known(after)) > falling[fastest] / 4
            if low[side, np.searchsorted(times, time)] and not moving:
                strikes[side] = time
        if not np.isnan(strikes).all():
            found.append(strikes)
    return found


def _falls_freely(body: Body, height: np.ndarray, flight: slice) -> bool:
    times, heights = body.times[flight], height[flight] / median_of_known(body.leg[flight])
    seen = ~np.isnan(heights)
    if seen.sum() < 4:
        return False
    curve = np.polyfit(times[seen] - mean_of_known(times), heights[seen], 2)
    return bool(_FREE_FALL[0] < -2 * curve[0] < _FREE_FALL[1])
