"""Player actors that take their decisions from a user at the terminal."""
