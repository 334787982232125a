"""A package, so that forks import this and not a `tests` that some library has installed."""
