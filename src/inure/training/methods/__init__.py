"""One file a method. Its name is the method's, and it defines `METHOD`."""
