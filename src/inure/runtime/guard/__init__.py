"""A guard at work: its stages, how their readings are weighed, and its folder."""
