"""3D pose from a video, a frame at a time."""
