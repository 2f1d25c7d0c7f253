"""The formats that Crewroom reads and writes. Nothing here changes the database."""
