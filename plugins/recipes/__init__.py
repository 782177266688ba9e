"""How the shipped weights are made and measured. Not installed: run from `plugins/`."""
