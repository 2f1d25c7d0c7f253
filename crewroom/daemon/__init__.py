"""The program on a person's computer that dials in to the server and runs tools. It imports no Django."""
