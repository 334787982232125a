"""From keypoints to angles, steps and jumps, and the page that shows them. No torch."""
