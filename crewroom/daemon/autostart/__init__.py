"""`crewroom daemon install`: has the system keep a daemon running across reboots."""
