"""Correcting labels by hand: the folder of a review, and the page that edits it."""
