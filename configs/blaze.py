"""Google's BlazePose, in its "full" size, with its published weights and `athlete`'s joints.

The datasets and the schedule are only for those who test it or train on from it.
"""

_base_ = ["./athlete.py"]

load_from = "blaze"

model = dict(
    head=dict(
        type="BlazePoseHead",
        # The neck lies between the shoulders. The top of the head lies beyond, past the ears.
        derived=[
            (12, [(8, 0.5), (9, 0.5)]),
            (13, [(8, -0.35), (9, -0.35), (17, 0.85), (18, 0.85)]),
        ],
        legs=[(4, 1), (5, 0), (19, 20), (21, 22)],
        calibration=(1.5, 4.7, 7.7),  # fitted on the clips with motion capture that tuned it
    )
)
