"""The whole way from a video to a report, with no torch and no OpenMMLab."""
