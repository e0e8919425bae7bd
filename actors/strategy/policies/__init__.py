"""Players and policy functions, as the solver and the Gym environment see them."""
