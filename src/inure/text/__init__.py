"""Spans, offsets and escaping: what every layer needs to know about a string."""
