"""The two forms of UnGAT: how each one's generator samples, and what it learns from."""
