"""The WSGI application."""

import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

from twinread_site.celery import app

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "twinread_site.settings")

application = get_wsgi_application()

# Import these before forking, so that no request waits for them and workers share the memory.
for module in ("twinread_site.urls", "scipy.optimize"):
    import_module(module)
app.connection_for_write().get_transport_cls()  # Imports the broker's client.
gc.freeze()
