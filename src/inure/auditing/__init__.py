"""Running attacks over rows: outcomes, statistics, sanity checks and resuming."""
