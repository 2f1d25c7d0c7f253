"""An issue's branches on this computer. Git's own files are read-only to a run, and are kept apart from its folder."""
