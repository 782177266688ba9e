"""Results side by side, with intervals, ranks and ties, as tables, charts and a page."""
