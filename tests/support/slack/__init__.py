"""Slack on loopback, held to its published specification."""
