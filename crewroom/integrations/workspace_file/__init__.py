"""A whole workspace as JSON: {"crewroom": VERSION, "workspace": {…}}, and a list for each kind of record."""

SOURCE = "Crewroom"
VERSION = 1
