"""Calls into inside.py, in a process of its own, since the tests' Django has another database."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

from django.db import close_old_connections

from twinread_site.cli.site import open_site


class Shell(ProcessPoolExecutor):
    def __init__(self, variables):
        super().__init__(1, multiprocessing.get_context("spawn"), _open, [variables])

    def __getattr__(self, name):
        return lambda *given, **named: self.submit(_call, name, given, named).result()


def _open(variables):
    os.environ.clear()
    os.environ.update(variables)
    open_site()


def _call(name, given, named):
    close_old_connections()
    return getattr(import_module("tests.system.team.inside"), name)(*given, **named)
