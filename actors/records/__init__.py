"""Logs and traces: writing them safely, reading them, and auditing them."""
