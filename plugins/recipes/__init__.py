"""How the shipped weights are made and measured. Run `python -m recipes` in `plugins/`."""
