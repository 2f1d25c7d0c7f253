"""Set work that starts by itself. Whatever sets it off is first stored as a firing, which is then started."""
