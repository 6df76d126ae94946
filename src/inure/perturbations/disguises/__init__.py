"""What people do to a word in an alphabet, so that a reader sees it and a filter does not."""
