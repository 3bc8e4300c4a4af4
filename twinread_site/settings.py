"""Django settings. By default everything is in one data folder.

`DATABASE_URL`, `REDIS_URL` and `TWINREAD_S3_BUCKET` switch to PostgreSQL, Redis and S3.
docs/reference/configuration.md lists every variable.
"""

from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlsplit

import environ

from twinread_site.data_folder import data_folder, secret_key
from twinread_site.oidc import read_providers

env = environ.Env()

DATA_FOLDER = data_folder()
SECRET_KEY = env.str("TWINREAD_SECRET_KEY", "") or secret_key(DATA_FOLDER)
DEBUG = env.bool("TWINREAD_DEBUG", False)

# Addresses

SITE_URL: str = env.str("TWINREAD_URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [
    urlsplit(SITE_URL).hostname,
    *env.list("TWINREAD_HOSTS", default=[]),
    *("localhost", "127.0.0.1", "[::1]"),
]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SITE_URL.startswith("https://")
APPEND_SLASH = False
ROOT_URLCONF = "twinread_site.urls"

# Any client can send X-Forwarded headers, so trust them only if proxies are declared.
PROXIES: int = env.int("TWINREAD_PROXIES", 0)
if PROXIES and SESSION_COOKIE_SECURE:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60
    # HSTS preloading is the domain owner's decision.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Apps

INSTALLED_APPS = [
    "frontend",
    "api",
    "suggestions",
    "imports",
    "evaluation",
    "exports",
    "questions",
    "study",
    "adjudication",
    "inference",
    "annotation",
    "accounts",
    # Installed even without single sign-on, so that every database and backup has the same tables.
    "allauth.account",
    "allauth.socialaccount",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "twinread_site.proxies.client_address",
    "twinread_site.logs.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "frontend.common.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "twinread_site.sessions.AuthenticationMiddleware",
    "frontend.common.middleware.bounded_uploads",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "frontend.common.form_rendering.Renderer"

# The database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "twinread.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # The queue reads and then writes, so a transaction must own the write lock from its start.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _database["CONN_HEALTH_CHECKS"] = True
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
    _database["OPTIONS"].setdefault("prepare_threshold", 1)  # Only `annotation.db` prepares any.
# Persistent connections, not psycopg's pool, which sleeps for each stale one after a restart.
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}

# Caches a large project's statistics. The folder is safe to delete.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_FOLDER / "cache",
        "OPTIONS": {"MAX_ENTRIES": 5000},
    }
}

# Files

if _bucket := env.str("TWINREAD_S3_BUCKET", ""):
    _files: dict[str, Any] = {
        "BACKEND": "annotation.storage.s3.BucketStorage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": env.str("AWS_S3_ENDPOINT_URL", "") or None,
            "addressing_style": env.str("AWS_S3_ADDRESSING_STYLE", "").lower() or None,
            "max_memory_size": 16 * 2**20,
        },
    }
else:
    _files = {
        "BACKEND": "annotation.storage.local.AtomicFileStorage",
        "OPTIONS": {"location": DATA_FOLDER / "files"},
    }
STORAGES = {
    "default": _files,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

# There is no collectstatic step: WhiteNoise serves each app's files in place.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

# Jobs

JOB_HEARTBEAT = timedelta(seconds=env.float("TWINREAD_HEARTBEAT", 10))
_beat = JOB_HEARTBEAT.total_seconds()
BROKER_FILE = DATA_FOLDER / "broker.sqlite3"
CELERY_BROKER_URL = env.str("REDIS_URL", "") or f"sqla+sqlite:///{quote(str(BROKER_FILE))}"
if env.str("REDIS_URL", ""):
    # A request that sends a message must not wait for Redis; the sweep sends it again.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 1,
        "socket_timeout": 3,
    }
if urlsplit(CELERY_BROKER_URL).scheme == "rediss":
    # Given no options, kombu accepts any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
    for task, seconds in [
        ("annotation.tasks.sweep", 2 * _beat),
        ("evaluation.tasks.invite_helpers", _beat),
    ]
}

# Accounts

AUTH_USER_MODEL = "accounts.User"
SESSION_ENGINE = "twinread_site.sessions"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_HANDLER = "accounts.lockouts.LockoutHandler"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "frontend/accounts/locked_out.html"
# Colleagues who share an address must not prolong its lockout by trying again.
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_USERNAME_CALLABLE = "accounts.users.attempted_name"
AXES_VERBOSE = False

# Single sign-on. None of allauth's pages is served: see frontend/accounts/sign_on.py.

SOCIALACCOUNT_PROVIDERS = read_providers(env)
if SOCIALACCOUNT_PROVIDERS:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")  # It has no tables.
SOCIALACCOUNT_ADAPTER = "frontend.accounts.sign_on.Adapter"
ACCOUNT_USER_MODEL_EMAIL_FIELD = None
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(SITE_URL).scheme

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["api.parsing.StorableJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Twinread",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "ENUM_NAME_OVERRIDES": {"ItemState": "annotation.models.items.Item.State"},
}

# Languages and time

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 60 * 60
TIME_ZONE = env.str("TWINREAD_TIME_ZONE", "UTC")

# Logging

_format = "json" if env.bool("TWINREAD_JSON_LOG", False) else "plain"
_own = {"level": "INFO" if _format == "json" else "WARNING"}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"class": "twinread_site.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "gunicorn.error": {"handlers": ["stderr"], "propagate": False},
        "annotation.jobs": _own,
        "twinread_site.logs": _own,
    },
}
