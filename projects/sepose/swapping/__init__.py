"""Writing a child of someone's config that uses our parts."""

from sepose.swapping.swap import swap

__all__ = ["swap"]
