"""The library calls, one file a command. Import them from `inure`."""
