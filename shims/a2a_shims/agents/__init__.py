"""Finding out what an agent speaks, and calling it in that."""
