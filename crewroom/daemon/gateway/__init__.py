"""A run's way to the network. It keeps to a list of hosts, holds the keys, and meters every model call."""
