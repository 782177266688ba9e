"""The recipe for the bundled demo. It is not installed."""
