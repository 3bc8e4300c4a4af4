import csv
from io import StringIO

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.projects.taxonomies import set_taxonomy
from evaluation import leaderboard
from evaluation.models import Run
from evaluation.uploads import add_run
from tests.frontend.leaderboard.boards import baseline, correcting, freeze, items_of, signs, typos
from tests.support.factories import answer_twice, make_project, member, signed_in
from twinread.scoring import Prediction
from twinread.taxonomy import Taxonomy


def tables(response):
    return {t.name: t.table for section in response.context["tables"].values() for t in section}


def lines(table):
    return [(str(row), *(cell and cell.text for cell in row.cells)) for row in table.rows]


def ranks(table):
    return [(str(row.rank), str(row), row.cells[0].text) for row in table.rows]


def answers(response):
    return [finding.answer for finding in response.context["findings"]]


def test_a_board_of_corrections(get):
    release = typos()
    correcting(release, "small", range(12), "background")
    correcting(release, "small", [0], wrong="I cannot say.")
    large = correcting(release, "large", range(10))
    release.runs.create(title="halfway", source=Run.Source.MODEL)

    page = get(release)

    shown = tables(page)
    assert ranks(shown["ranks"]) == [
        ("1–2", "small · background", "100.0"),
        ("1–2", "large · direct", "90.9"),
        ("3", "small · direct", "15.4"),
    ]
    assert answers(page)[:2] == ["small · background", "Too close to call"]
    assert lines(shown["pairs"])[1] == ("large · direct", "−9.1", None, "+75.5")
    assert [cell.is_real for cell in shown["pairs"].rows[0].cells[1:]] == [False, True]
    assert [line[:3] for line in lines(shown["strategies"])] == [
        ("small · direct", "15.4", None),
        ("small · background", "100.0", "+84.6"),
    ]
    assert [column.title for column in shown["by-language"].columns] == ["English", "Chinese"]
    assert lines(shown["by-language"])[1] == ("large · direct", "100.0", "0.0")
    assert lines(shown["by-label"])[1] == ("large · direct", "100.0", "0.0")
    assert shown["by-label"].sizes == [10, 2]
    assert shown["by-language"].rows[1].cells[1].url.endswith(f"/{large.pk}?language=zh")
    assert lines(shown["scores"]) == lines(shown["published"])
    [caveat] = page.context["caveats"]
    assert [name for name, _ in caveat.runs] == ["small · direct"]
    assert "halfway" not in page.text
    assert "1 run is unfinished" in page.text


def test_the_three_findings_follow_each_new_run(get):
    release = typos()
    correcting(release, "large", range(10))
    assert answers(get(release)) == ["large · direct", "Nothing to compare yet", "Phonetic"]

    correcting(release, "small", [])
    assert answers(get(release))[1] == "Yes, over every other run"


def test_every_run_is_also_scored_on_a_baselines_sample(get):
    release = typos(3, 0)
    people = baseline(release, [1, 2])
    assert "No model has been scored" in get(release).text
    correcting(release, "large", [0, 1])

    shown = tables(get(release))

    assert ranks(shown["ranks"]) == [("1", "large · direct", "80.0")]
    assert ranks(shown[f"baseline-{people.pk}"]) == [
        ("1–2", "People", "100.0"),
        ("1–2", "large · direct", "66.7"),
    ]


def test_questions_and_spotting_never_share_a_table(get):
    release, _, _ = signs()

    asked, spotted = tables(get(release)), tables(get(release, scorer="spotting"))

    assert {str(row) for table in asked.values() for row in table.rows} == {"asked"}
    assert {str(row) for table in spotted.values() for row in table.rows} == {"spotter"}
    assert [column.title for column in asked["published"].columns] == [
        *("Mirrored", "Accuracy", "Mean IoU")
    ]
    assert "published" not in spotted


def test_labels_keep_the_names_that_they_had_in_the_release(get):
    project = make_project("labels", 1, taxonomy="advspot")
    item = answer_twice(project, {"labels": ["tiny"]})
    release = freeze(project)
    for label in "tiny", "rotated":
        add_run(release, [Prediction(item.key, [label])], None, title=label, strategy="labels")
    renamed = [{"id": "all", "labels": [{"id": "tiny", "name": "Small print"}]}]
    set_taxonomy(project, Taxonomy.read({"multiple": True, "categories": renamed}))

    table = tables(get(release))["by-label"]

    assert [column.title for column in table.columns] == ["Rotated", "Tiny"]
    assert lines(table) == [("tiny", None, "100.0"), ("rotated", "0.0", "0.0")]


def test_runs_with_the_same_name_are_distinguished_and_only_the_latest_are_compared(
    get, monkeypatch
):
    monkeypatch.setattr(leaderboard, "MAX_RUNS", 2)
    release = typos(1, 0)
    runs = [correcting(release, "<b>m</b>", [], wrong="[]" + " " * n) for n in range(3)]

    page = get(release)

    assert [row.note for row in tables(page)["ranks"].rows] == [f"direct #{r.pk}" for r in runs[1:]]
    assert "Earlier runs left out: 1." in page.text
    assert "<b>" not in page.text


def test_queries_grow_neither_with_items_nor_once_cached_with_runs():
    def counts(release, runs):
        run = [correcting(release, f"m{n}", []) for n in range(runs)][-1]
        client = signed_in(member(release.project, "researcher", "researcher").user)
        for path in ("", f"/mistakes/{run.pk}") * 2:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"/projects/{release.project.slug}/leaderboard{path}").text
            yield len(queries)

    few, many = list(counts(typos(1, 0, "few"), 1)), list(counts(typos(5, 1, "many"), 3))

    assert many[1:] == few[1:]
    assert many[0] <= few[0] + 2


def test_downloads(get):
    release = typos(2, 0)
    run = correcting(release, "=large_1", [0])

    files = {e: get(release, f"leaderboard/1/corrections/ranks.{e}") for e in ("csv", "md", "tex")}

    [row] = csv.DictReader(StringIO(files["csv"].content.decode("utf-8-sig")))
    assert row["Run"] == "'=large_1 · direct"
    assert float(row["Token correction: F1"]) == run.report["token_correction"]["f1"]
    assert all("=large\\_1" in files[e].text for e in ("md", "tex"))
    assert "signs-1-corrections-ranks.tex" in files["tex"]["Content-Disposition"]
    for path in "1/corrections/ranks.pdf", "1/corrections/pairs.csv", "1/labels/ranks.csv":
        assert get(release, f"leaderboard/{path}").status_code == 404


def test_the_latest_release_with_a_run_opens_first(get):
    release = typos(1, 0)
    assert "No model has been scored" in get(release).text
    correcting(release, "large", [0])
    freeze(release.project, "2")

    assert get(release).context["release"] == release
    assert "No model has been scored" in get(release, version="2").text
    assert [get(release, version=v).status_code for v in ("3", "\0")] == [404, 404]


def test_without_a_release_the_page_says_what_to_do():
    project = make_project()
    for role, advice in ("lead", "Freeze one, then"), ("researcher", "Ask a lead"):
        client = signed_in(member(project, role, role).user)
        assert advice in client.get("/projects/signs/leaderboard").text


def test_only_leads_and_researchers_may_view():
    release = typos(1, 0)
    run, key = correcting(release, "large", []), items_of(release)[0].key
    people = [member(release.project, role, role) for role in ("lead", "researcher", "adjudicator")]
    clients = [
        signed_in(a.user) for a in (*people, member(make_project(slug="other"), "x", "lead"))
    ]

    for path in (
        "leaderboard",
        "leaderboard/1/corrections/ranks.csv",
        f"leaderboard/mistakes/{run.pk}",
        f"releases/1/images/{key}",
    ):
        address = f"/projects/signs/{path}"
        assert [client.get(address).status_code for client in clients] == [200, 200, 403, 404]
        assert clients[0].post(address).status_code == 405
    assert clients[-1].get(f"/projects/other/leaderboard/mistakes/{run.pk}").status_code == 404
