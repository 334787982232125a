"""Which joints are in the lower body, carried among the metrics for `egostan report`."""

PREFIX = "lower_body/"


def lower_body_flags(dataset_meta: dict) -> dict[str, float]:
    """`lower_body/<name>` for each joint: 1 if the dataset puts it there, and otherwise 0."""
    return {
        PREFIX + name: float(joint in dataset_meta["lower_body_ids"])
        for joint, name in dataset_meta["keypoint_id2name"].items()
    }
