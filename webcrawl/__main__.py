"""`python -m webcrawl`, which is the `webcrawl` command."""

from webcrawl.cli.main import main

main()
