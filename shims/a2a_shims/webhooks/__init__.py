"""Webhooks, delivered in the version that registered them."""
