"""Pieces of 1.x source, and questions about 0.3 source, that several rules share."""
