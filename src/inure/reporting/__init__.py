"""Runs in, terminal tables and HTML out."""
