"""The `translations` command."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import makemessages
from django.test import override_settings

LOCALE = Path(__file__).parents[2] / "locale"
IGNORED = ["tests", "benchmarks", "node_modules", "docs", "twinread_site"]


class Command(makemessages.Command):
    help = "Collect every marked string into frontend/locale, and compile the translations."
    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=Message"]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def handle(self, *args: Any, **options: Any) -> None:
        options |= {
            "locale": ["zh_Hans"],
            "ignore_patterns": IGNORED,
            "no_location": True,
            "no_obsolete": True,
            "no_wrap": True,
        }
        with override_settings(LOCALE_PATHS=[LOCALE, *settings.LOCALE_PATHS]):
            for domain in ("django", "djangojs"):
                super().handle(*args, **options | {"domain": domain})
        call_command("compilemessages", ignore=[".*", *IGNORED], verbosity=0)
