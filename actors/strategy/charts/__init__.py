"""Strategy charts, and the reader for chart files.

`reader` runs a pipeline: `grids` splits a file into fields, `scanner` assigns every
field to one of the `tables` or to `notes`, and `reader` combines the resulting
entries. `grammar` parses one field.
"""
