"""A batch's sheet: reading it as people save it, and mapping its columns onto an agent's form."""
