"""Running plugin code in workers, and caching what it returns."""
