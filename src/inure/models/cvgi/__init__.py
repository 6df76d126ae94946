"""Classifiers that read CVGI's postfix."""
