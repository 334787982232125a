"""Person boxes, from mmdet's detectors or from a file. Each is (x1, y1, x2, y2, score)."""
