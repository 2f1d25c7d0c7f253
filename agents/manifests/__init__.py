"""Agents as files: reading, checking and writing manifests."""
