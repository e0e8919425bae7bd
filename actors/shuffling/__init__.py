"""The card order of each shoe, as a function of the seed and the shoe number."""
