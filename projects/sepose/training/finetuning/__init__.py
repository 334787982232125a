"""From a user's own labels to their own model."""
