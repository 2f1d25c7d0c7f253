"""Outbound webhooks: their settings, and sending to them. `webhook_news.py` says what they are told."""
