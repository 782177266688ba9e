"""How the shipped model is made and measured. Run it with `python -m`."""
