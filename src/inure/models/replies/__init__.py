"""Networks that write text."""
