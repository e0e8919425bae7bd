"""The trace viewer: one HTML page that steps through a conversation."""
