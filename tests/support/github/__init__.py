"""A GitHub on loopback, held to its published description."""
