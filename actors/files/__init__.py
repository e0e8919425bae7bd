"""Reads users' files and writes output files, safely."""
