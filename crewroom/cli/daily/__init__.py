"""The commands for daily work. Each only calls the REST API, and imports no Django."""
