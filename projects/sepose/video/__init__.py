"""Video in, and video and motion files out. PyAV is imported only when a video is opened."""
