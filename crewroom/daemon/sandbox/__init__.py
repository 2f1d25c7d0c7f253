"""Confines a whole tool with bubblewrap: its own files, processes and network, with the gateway as the one way out."""
