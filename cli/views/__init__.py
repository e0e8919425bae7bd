"""Converts results into text and tables, for the terminal and for HTML reports."""
