"""Card counting systems, bet ramps, and the reader for count files."""
