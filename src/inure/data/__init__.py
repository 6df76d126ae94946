"""Rows, labels and readers."""
