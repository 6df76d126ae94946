"""The reader: from a text as written to the words that it may stand for."""
