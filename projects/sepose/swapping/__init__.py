"""Writing a child of someone's config that uses our parts."""

from sepose.swapping.child_config import swap

__all__ = ["swap"]
