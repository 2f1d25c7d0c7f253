"""Anthropic, OpenAI and OpenAI-compatible servers. Only `probe` and `wire` load without the AI libraries."""
