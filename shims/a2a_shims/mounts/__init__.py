"""The three places where the bridge is mounted. No translation rule lives here."""
