"""Finding and loading plugins, and the worker process in which commands run their code."""
