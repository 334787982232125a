"""Google's BlazePose, in its "full" size, with its published weights and `athlete`'s joints.

The datasets and the schedule are only for those who test it or train on from it.
"""

_base_ = ["./athlete.py"]

load_from = "blaze"
min_score = 0.2

model = dict(
    head=dict(
        type="BlazePoseHead",
        # The neck lies between the shoulders. The top of the head lies beyond, past the ears.
        derived=[
            (12, [(8, 0.5), (9, 0.5)]),
            (13, [(8, -0.35), (9, -0.35), (17, 0.85), (18, 0.85)]),
        ],
    )
)
