"""Agents and teams as files: reading, checking and writing manifests."""
