"""What the main commands do, from a dataset to a result."""
