"""Pages for training, comparing and using a study's models."""
