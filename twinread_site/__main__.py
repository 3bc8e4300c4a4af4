"""Entry point for `python -m twinread_site`."""

from twinread_site.cli import main

main()
