"""Drives any tool that speaks the Agent Client Protocol. Only this package imports `acp`."""
