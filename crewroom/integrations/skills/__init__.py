"""Skills as they come: in a folder, a zip, a git repository or the catalogue."""
