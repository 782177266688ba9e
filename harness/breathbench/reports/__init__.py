"""Tables, captions and plots."""
