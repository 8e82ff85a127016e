"""What an agent really speaks, and which stock clients would fail on it."""
