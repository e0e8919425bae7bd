"""Commands, the terminal, reports, and the exercises of assignment 1."""
