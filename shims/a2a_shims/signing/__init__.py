"""Signs the cards that are served, and verifies the agent's own."""
