"""Ego-STAN with every choice of the authors' code, which made the published figures."""

_base_ = ["./egostan_res101_xregopose.py"]

model = dict(head=dict(joints_without_heatmap=[], deconv_prelu=False, xavier=False))
_base_.train_dataloader.dataset.pipeline[1].update(round_centres=True, blank_off_map=True)

# The code counts its warm-up in samples: 100,000 of them, in batches of 16.
_base_.param_scheduler[0].end = 6250
default_hooks = dict(schedule=dict(samples_2d=100_000))
