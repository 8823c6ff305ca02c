"""Train and evaluate the level model."""
