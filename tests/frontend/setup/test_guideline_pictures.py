from zipfile import ZipFile

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.images.erasure import erase
from annotation.projects.guidelines import add_picture, render_markdown
from tests.support.factories import make_project, member, picture, signed_in
from twinread_site.backups.layout import FILES
from twinread_site.backups.writing import back_up


def publish(project, content):
    form = {"text": "Like this:", "picture": SimpleUploadedFile("a.png", content)}
    client = signed_in(member(project, "lead", "lead").user)
    return client.post("/projects/signs/setup/guidelines", form)


def test_members_see_a_picture_in_the_guidelines():
    project = make_project()
    publish(project, picture())
    url, client = project.guideline_pictures.get().url, signed_in(member(project, "a1").user)

    assert "/projects/signs/guidelines" in client.get("/").text
    assert f'<img src="{url}"' in client.get("/projects/signs/guidelines").text
    assert client.get(url).getvalue().startswith(b"\x89PNG")
    other = signed_in(member(make_project(slug="other"), "a2").user)
    assert other.get(url).status_code == other.get(url.replace("signs", "other")).status_code == 404


def test_a_file_that_is_no_picture_publishes_nothing():
    project = make_project()
    assert publish(project, b"words").context["form"].errors
    assert not project.guidelines.exists()


def test_any_other_image_becomes_a_link():
    html = render_markdown("![a](https://example.org/a.png) ![b](/sign-out)", {"/mine"})
    assert ("<img" in html, html.count("<a ")) == (False, 2)


def test_erasing_an_image_takes_it_out_of_the_guidelines():
    project = make_project(images=1)
    item, lead = project.items.get(), member(project, "lead", "lead").user
    with default_storage.open(item.image.path) as file:
        url = add_picture(project, content := file.read()).url
    erase(item, lead)
    assert signed_in(lead).get(url).status_code == 404
    assert publish(project, content).context["form"].errors


def test_a_backup_has_the_pictures(transactional_db, tmp_path):
    image = add_picture(make_project(), picture()).image
    with ZipFile(back_up(tmp_path / "backup.zip", lambda *_: None).path) as backup:
        assert backup.read(FILES + image.path).startswith(b"\x89PNG")
