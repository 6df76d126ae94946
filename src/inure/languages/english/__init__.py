"""What attacks and the restorer both know about written English."""
