"""Teams: making them, and taking their runs from round to round."""
