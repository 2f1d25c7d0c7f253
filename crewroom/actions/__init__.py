"""Every write that a person, an agent or the clock can cause. `.importlinter` lists the modules in their order."""
