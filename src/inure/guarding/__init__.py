"""Fitting a guard to a model and its rows."""
