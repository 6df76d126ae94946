"""Networks that give labels."""
