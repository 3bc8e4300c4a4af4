"""The WSGI application."""

import gc
import os
import sys
from importlib import import_module

from django.core.wsgi import get_wsgi_application

import twinread_site.celery  # noqa: F401 (gives the apps' tasks their broker)

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "twinread_site.settings")

application = get_wsgi_application()

# Import these before forking, so that no request waits for them and workers share the memory.
for module in ("twinread_site.urls", "scipy.optimize"):
    import_module(module)
gc.freeze()

# After each of its queries, a request waits this long for a thread that is rendering a large page.
sys.setswitchinterval(0.0005)
