"""The default model with APS at every stride, and its published weights as they are.

It keeps the network's own padding, and chooses its phases from the crop's middle. For exactness
under circular shifts, at a cost in accuracy, set `model.wrap=True model.taper=False`. The codec
decodes its heatmaps, with no help from the regressor.
"""

_base_ = ["./blaze-heavy.py"]

model = dict(type="APSPoseEstimator", taper=True, wrap=False)
