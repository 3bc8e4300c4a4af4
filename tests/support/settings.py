from twinread_site.settings import *  # noqa: F403
from twinread_site.settings import DATA_FOLDER, DATABASES, INSTALLED_APPS

# So that a test can turn single sign-on on by setting SOCIALACCOUNT_PROVIDERS.
INSTALLED_APPS = list(
    dict.fromkeys([*INSTALLED_APPS, "allauth.socialaccount.providers.openid_connect"])
)

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, since a database in memory has neither WAL nor real locks.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_FOLDER / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
