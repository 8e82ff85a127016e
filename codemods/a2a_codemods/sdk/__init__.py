"""What the two SDK generations hold, and how one maps to the other."""
