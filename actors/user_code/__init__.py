"""Loads users' classes, and explains their crashes."""
