"""Queries and pure rules of a team at work."""
