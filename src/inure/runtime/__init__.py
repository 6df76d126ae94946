"""What a model needs in production, free of torch: victims, decisions and defences."""
