"""Plans the migration of clients that speak A2A over plain HTTP, with no SDK."""
