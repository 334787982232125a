"""Ego-STAN's training schedule."""

from egostan.engine.optimizers import SlowEncoderConstructor
from egostan.engine.schedule_hook import EgoSTANScheduleHook

__all__ = ["EgoSTANScheduleHook", "SlowEncoderConstructor"]
