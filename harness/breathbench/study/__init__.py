"""A study's results: measures of each recording and event, and agreement between labels."""
