"""The generators of UnGAT and MulGAT."""
