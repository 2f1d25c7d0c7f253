"""Anthropic, OpenAI and OpenAI-compatible servers. All of it is imported on first use."""
