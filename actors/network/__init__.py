"""Shared tables: a server, and clients that join it from other processes."""

from upcard.actors.network.client import join, join_async
from upcard.actors.network.server import ServerResult, serve, serve_async

__all__ = ["ServerResult", "join", "join_async", "serve", "serve_async"]
