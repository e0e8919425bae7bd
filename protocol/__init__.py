"""Messages, rules and value types. This package performs no I/O."""

__version__ = "0.3.0"
