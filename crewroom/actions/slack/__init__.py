"""An agent in Slack: its app, the members linked to it, what comes in and what goes out."""
