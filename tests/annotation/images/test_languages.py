from annotation.images.languages import languages_in
from tests.support.factories import add_images, make_project


def test_a_projects_languages_are_its_own_and_in_order():
    project, other = make_project(), make_project(slug="other")
    add_images(other, 1, "fr")
    assert languages_in(project) == []

    for language in ("zh", "en", "und", "en"):
        add_images(project, 2, language)

    assert languages_in(project) == ["en", "und", "zh"]
