"""The floor: the minimum that DRF does for a step, a token check and a small transaction, twice.

It has no middleware, roles, leases, validation or comparison.
"""

import environ
from django.conf import settings
from django.core.wsgi import get_wsgi_application

settings.configure(
    SECRET_KEY="benchmark",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF="benchmarks.versus.floor_views",
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    DATABASES={
        "default": environ.Env().db_url() | {"OPTIONS": {"pool": {"min_size": 1, "max_size": 12}}}
    },
    REST_FRAMEWORK={"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]},
)
application = get_wsgi_application()
