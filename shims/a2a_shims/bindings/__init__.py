"""The HTTP bindings, on the side that faces the caller."""
