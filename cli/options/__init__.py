"""Options that several commands share, with one module for each topic.

`declaration` explains how to declare an option or a group of options.
"""
