"""Applies rules to a module and turns the result back into tidy source."""
