"""The guard: its score, its fit, its calibration and its record."""
