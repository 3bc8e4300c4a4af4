"""Check that the manual's links, and the manual's pages that the source names, all exist."""

import re
import subprocess
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from tests.support.services import ROOT


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def list_anchors(page):
    """Return the anchor of each heading, as GitHub makes it."""
    tokens = parse(page)
    headings = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    return [re.sub(r"[^\w\- ]", "", h.content.lower()).replace(" ", "-") for h in headings]


def list_links(page):
    children = [child for token in parse(page) for child in token.children or ()]
    return [link for child in children if (link := child.attrGet("href") or child.attrGet("src"))]


def resolves(link, source):
    path, _, anchor = unquote(link).partition("#")
    target = source.parent / path if path else source
    return target.exists() and (not anchor or anchor in list_anchors(target))


def test_every_relative_link_resolves():
    links = [
        (name, link)
        for name in git("ls-files", "*.md")
        for link in list_links(ROOT / name)
        if not urlsplit(link).scheme
    ]

    assert links
    assert [(name, link) for name, link in links if not resolves(link, ROOT / name)] == []


def test_every_page_that_the_source_names_exists():
    mentions = git("grep", "-IoE", r"docs/[a-z/-]+\.md(#[a-z-]+)?")

    assert [m for m in mentions if not resolves(m.partition(":")[2], ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    assert set(git("ls-files", "docs/*.md")) <= set(list_links(ROOT / "README.md"))
