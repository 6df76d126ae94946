"""Chinese script and words, and the variation graph with its building and learning."""
