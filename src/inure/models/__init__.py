"""The victim protocol, its adapters, and loading."""
