"""The bridge as a proxy process in front of an agent."""
