"""How the shipped model is made. Run it with `python -m`."""
