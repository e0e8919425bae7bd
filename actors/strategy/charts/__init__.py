"""Strategy charts, and the reader for chart files.

`reader` runs a pipeline: `grids` (with `spaces` and `workbook`) splits a file into
fields, `scanner` assigns every field to a table (`headers`, `matrix_table`,
`list_table`) or to `notes`, and `builder` combines the resulting `entries`. `grammar`
and `codes` parse one field.
"""
