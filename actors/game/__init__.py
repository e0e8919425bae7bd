"""What a game consists of: its definition, its built-in players, and the registry."""
