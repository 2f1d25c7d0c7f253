"""Runs on a model API. Only `executor` loads with the server; the rest waits for the first run."""
