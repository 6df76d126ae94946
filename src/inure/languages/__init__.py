"""One folder a language: its words, how they may be disguised and how to undo that."""
