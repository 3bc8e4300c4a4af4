"""Every count on a lead's pages equals the list that it opens."""

import re
from html import unescape

HOME = "/projects/signs"
_COLUMNS = {"by-pair": "Agreement, n", "shortfall": "Gold", "confusion": "Times"}
_BY_REGION = ("by-label", "confusion")
_LINK = r'<a href="([^"]+/images\?[^"]+)">'


def assert_counts_equal_lists(client, project, rng):
    counts = list(_dashboard_counts(client, project))
    for page, pattern in [
        ("releases", _LINK + r"Ready for release: (\d+)"),
        ("study/rounds", _LINK + r"Round \d+</a></th>\s*<td>[^<]*</td>\s*<td>(\d+)"),
        ("study/quality", _LINK + r"(\d+)</a>"),
    ]:
        counts += re.findall(pattern, client.get(f"{HOME}/{page}").text)
    assert counts
    for url, count in rng.sample(counts, min(len(counts), 15)):
        assert client.get(unescape(url)).context["page"].total == int(count), url

    if project.kind.has_questions:
        for state, _, count in client.get(f"{HOME}/questions").context["states"]:
            pages = client.get(f"{HOME}/questions", {"state": state}).context["page"].paginator
            assert len(pages.object_list) == count, state


def _dashboard_counts(client, project):
    response = client.get(f"{HOME}/dashboard")
    board = response.context["board"]
    for panel in [board.progress, board.over_time, board.annotators, *board.study, *board.details]:
        if not (project.kind.has_units and panel.name in _BY_REGION):
            for url, values in panel.rows:
                row = dict(zip(panel.heads, values, strict=True))
                yield url, row[_COLUMNS.get(panel.name, "Images")]
    for note in response.context["notes"]:
        if (count := re.match(r"(\d+) image", note.sentence)) and "/images?" in note.url:
            yield note.url, count[1]
    ready = _LINK + r"\s*<span>Ready for release</span>\s*<strong>(\d+)"
    yield from re.findall(ready, response.text)
