"""Creates the actors of a session and runs them, as tasks or synchronously."""
