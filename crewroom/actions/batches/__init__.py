"""Batches and campaigns. A sheet is checked as a draft, its rows are loaded, and a few at a time become runs."""
