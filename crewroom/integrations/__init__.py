"""The formats that Crewroom reads and writes, and the outside services that it calls. None changes the database."""
