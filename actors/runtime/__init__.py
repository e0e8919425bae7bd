"""Tasks, channels and message delivery, independent of any game."""
