"""Prints Markdown tables incrementally."""


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*column_names):
    print()
    print_row(*column_names)
    print_row("---", *["--:"] * (len(column_names) - 1))
