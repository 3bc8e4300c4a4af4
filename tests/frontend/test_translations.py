import gettext
import re
import shutil
import subprocess
import sys

import pytest
from django.apps import apps

from tests.support.services import ROOT, program

MESSAGES = "frontend/locale/zh_Hans/LC_MESSAGES"


def catalogue(path):
    with path.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


def test_every_string_has_its_chinese_and_the_compiled_files_are_current(tmp_path):
    for name in ["twinread", "twinread_site", *(app.name for app in apps.get_app_configs())]:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "manage.py", tmp_path)
    for compiled in (tmp_path / MESSAGES).glob("*.mo"):
        compiled.unlink()
    program("xgettext")

    subprocess.run([sys.executable, "manage.py", "translations"], cwd=tmp_path, check=True)

    for domain in ("django", "djangojs"):
        source = tmp_path / MESSAGES / f"{domain}.po"
        untranslated = subprocess.check_output(["msgattrib", "--untranslated", source], text=True)
        assert untranslated == ""
        shipped = ROOT / MESSAGES / f"{domain}.mo"
        assert catalogue(shipped) == catalogue(source.with_suffix(".mo")), "make translations"


@pytest.mark.parametrize("domain", ["django", "djangojs"])
def test_a_translation_has_the_fields_of_its_original(domain):
    def fields(text):
        return set(re.findall(r"%\(\w+\)\w|%s", text))

    for key, chinese in catalogue(ROOT / MESSAGES / f"{domain}.mo").items():
        if isinstance(key, str):  # A plural's singular may spell its number out.
            assert fields(chinese) == fields(key), key
