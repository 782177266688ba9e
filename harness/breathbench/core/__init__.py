"""Segments and their classes, frames, the segmenter interface, parameters and errors."""
