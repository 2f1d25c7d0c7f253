"""Real processes under steady load, killed and paused by a seeded schedule. See docs/faults.md."""
