from django.db import connection

from agents import checks


def asked_under_the_lock(monkeypatch):
    """Fills with one entry for each question to the real checker: whether a transaction was open around it."""
    asked, ask, of_the_test = [], checks._ask, len(connection.atomic_blocks)

    def watched(*question):
        asked.append(len(connection.atomic_blocks) > of_the_test)
        return ask(*question)

    monkeypatch.setattr(checks, "_ask", watched)
    return asked
