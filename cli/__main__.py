"""`python -m upcard.cli`."""

from upcard.cli.main import main

main()
