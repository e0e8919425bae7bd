"""The speed optimizations of the actor engine. None of them changes a message."""
