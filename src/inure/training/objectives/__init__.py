"""One file a way to pre-train. Its name is the objective's, and it defines `OBJECTIVE`."""
