"""From raw keypoints to true motion."""
