"""Batches, precision and forward passes."""
