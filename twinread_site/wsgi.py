import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

import twinread_site.celery  # noqa: F401 (gives the apps' tasks their broker)

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "twinread_site.settings")

application = get_wsgi_application()

# Now, and not in each process's first request and first comparison. Processes share what is frozen.
for module in ("twinread_site.urls", "scipy.optimize"):
    import_module(module)
gc.freeze()
