"""Finds, reads and writes the files of a project."""
