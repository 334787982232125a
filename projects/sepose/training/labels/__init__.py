"""People's own labels: reading them as their tools write them, and checking them."""
