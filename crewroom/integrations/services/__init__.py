"""What the clients of all outside services share."""
