"""What each command does to a folder of results."""
