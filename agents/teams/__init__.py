"""What a team declares, and the rules on it that need no database."""
