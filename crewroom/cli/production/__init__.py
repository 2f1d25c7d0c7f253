"""The roles of a production installation, each a process of which there may be many: web, worker and scheduler."""
