"""What can be tuned in tracking."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackerSettings:
    """Times are in seconds, and distances are shares of the longer side of a person's box."""

    min_score: float  # under this, a joint was not seen
    person_score: float = 0.5  # for a new person's box; one who is followed needs half of it
    detect_every: int | None = None  # the most frames from one detection to the next
    hold: bool = True  # if false, each crop is the detector's box

    # When to detect
    longest_wait: float = 5.0  # with no other reason, for somebody who was missed and keeps still
    shortest_wait: float = 0.07  # while people cross, or something moves outside them
    fruitless_wait: float = 0.5  # what that grows to while nobody new turns up
    pursuit: float = 0.2  # for which every frame is searched for somebody who has vanished

    # Who is who
    max_gap: float = 1.5  # for which a hidden person keeps their number
    crowded: float = 0.2  # the share of a box that another must cover
    crowd_doubt: float = 0.1  # the share of the usual doubt that a new box in a known one may have
    sudden_change: float = 0.35  # of look, past which it may be somebody else
    same_pose: float = 0.035  # the median distance between two poses of one body
    zoom_weight: float = 0.4  # in the cost of a match, where colours weigh 1
    most_surprise: float = 16  # at a box's place, in nats, if its colours are the person's own

    # When a pose has gone wrong
    score_drop: float = 0.6  # of the score that the person had lately
    sure: float = 0.75  # the mean chance, from a model that frames itself, that needs no second try
    believable: float = 0.5  # and that which shows a person

    # The crop that a pose frames
    margin: float = 1.0  # its side, over the pose's extent
    least_side: float = 0.85  # of the person's height when standing
    slack: float = 0.015  # by which the pose may move before the crop does
    zoom_slack: float = 0.05
    turn_slack: float = 8.0  # degrees
