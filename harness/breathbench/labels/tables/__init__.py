"""Tables of labels: their cells, which column holds what, and their rows in seconds."""
