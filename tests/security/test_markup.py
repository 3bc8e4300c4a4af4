"""Every text that a person or a model chooses stays text, and no page needs a looser policy."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

import frontend
from frontend.common.middleware import POLICY
from tests.support.populated import Site
from tests.support.routes import Tour

EVERYWHERE = {
    *("project", "person", "invited", "file", "upload", "source", "licence", "address", "text"),
    *("note", "guideline", "label", "title", "meaning", "category", "batch", "selection"),
    *("model", "trial", "reply", "failure", "run", "strategy", "importer"),
    *("split", "datasheet", "participant", "entry", "id"),
}


class Faults(HTMLParser):
    """What an injection would have made, and whatever the policy forbids."""

    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        named = {name: value or "" for name, value in attributes}
        is_data = named.get("type") in ("application/json", "application/ld+json")
        is_code = tag == "script" and "src" not in named and not is_data
        if (
            is_code
            or tag.startswith("x-")
            or any(name.startswith(("on", "hx-on")) or name == "style" for name in named)
            or tag == "style"
            or named.get("href", "").lower().startswith("javascript:")
            or re.match(r"\w*:?//", named.get("src", ""))
        ):
            self.found.append(self.get_starttag_text())


@pytest.mark.parametrize(
    ("kind", "more"), [("regions", {"question", "prompt"}), ("corrections", {"transcript"})]
)
def test_markup_stays_text_on_every_page(db, kind, more):
    site = Site(kind)
    tour, shown, faults = Tour(site), set(), {}
    eventful = [site.project.items.earliest("pk"), *site.gold[-2:]]
    replies = [(route, tour.visit(reader, route)) for route, reader in tour.pages()]
    for route, instead in [
        ("/projects/{slug}/runs/{run_id}", {"run_id": site.failed_run.pk}),
        *(("/projects/{slug}/images/{key}", {"key": item.key}) for item in eventful),
    ]:
        replies.append((tour.path(route, **instead), tour.visit("lead", route, **instead)))

    for route, reply in replies:
        if re.search("html|svg", reply.get("Content-Type", "")):
            shown.update(re.findall(r"(?:&lt;|\\u003C)x-([a-z]+)", text := reply.body.decode()))
            faults[route] = Faults(text).found

    assert {route: found for route, found in faults.items() if found} == {}
    assert shown == EVERYWHERE | more


def test_the_policy_allows_no_inline_code_and_no_other_host():
    sources = {name: values for name, *values in map(str.split, POLICY.split(";"))}

    assert sources.pop("img-src") == ["'self'", "blob:", "data:"]
    assert sources.keys() >= {"default-src", "base-uri", "form-action", "frame-ancestors"}
    assert {value for values in sources.values() for value in values} == {"'self'", "'none'"}


def test_browser_modules_parse_no_markup_but_the_sanitised_guidelines():
    parsing = re.compile(r"(inner|outer|insertAdjacent|set)HTML|document\.write|DOMParser|srcdoc")
    modules = Path(frontend.__file__).parent.rglob("*.js")

    assert [path.name for path in modules if parsing.search(path.read_text())] == ["guidelines.js"]
