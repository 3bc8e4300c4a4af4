from evaluation.models import Run
from evaluation.uploads import add_run
from frontend.leaderboard import views
from tests.frontend.leaderboard.boards import baseline, correcting, items_of, signs, typos
from tests.support.factories import add_images
from twinread.scoring import Prediction


def browse(get, run, **query):
    return get(run.release, f"leaderboard/mistakes/{run.pk}", **query)


def names(page):
    return [case.picture.name.removesuffix(".png") for case in page.context["cases"]]


def test_mistakes_are_filtered_and_paged(get, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    run = correcting(typos(3, 2), "small", [0, 3])

    assert names(browse(get, run)) == ["2", "3"]
    assert names(browse(get, run, page=2)) == names(browse(get, run, page=99)) == ["5"]
    assert names(browse(get, run, language="zh")) == ["5"]
    assert names(browse(get, run, label="letter-transposition")) == ["2", "3"]
    nothing = browse(get, run, label="letter-transposition", language="zh")
    assert "No mistake matches" in nothing.text
    for query in {"label": "nonsense"}, {"beside": "x"}, {"beside": run.pk}, {"wrong": "count"}:
        assert "Clear all filters" in (page := browse(get, run, **query)).text
        assert page.status_code == 400


def test_two_runs_side_by_side(get):
    release = typos(4, 0)
    a, b = correcting(release, "a", [0, 1]), correcting(release, "b", [0, 2])

    pages = [browse(get, a, beside=b.pk, wrong=wrong) for wrong in ("", "second", "both")]

    assert list(map(names, pages)) == [["3"], ["2"], ["4"]]
    [case] = pages[0].context["cases"]
    assert [attempt.is_right for attempt in case.exhibit.attempts] == [False, True]
    assert [side.title for side in case.sides] == ["Gold", "a · direct", "b · direct"]
    assert [page.context["cases"][0].sides[0].errors for page in pages] == [
        [f"missed by {who}"] for who in ("A", "B", "both")
    ]


def test_beside_a_baseline_only_its_sample_counts(get):
    release = typos(3, 0)
    people, run = baseline(release, [1]), correcting(release, "small", [])

    assert names(browse(get, run, beside=people.pk)) == ["2"]
    assert names(browse(get, people, beside=run.pk)) == ["2"]
    assert "No mistakes" in browse(get, people).text


def test_a_reply_stays_text_and_a_missing_one_is_named(get):
    release = typos(2, 0)
    reply = Prediction(items_of(release)[0].key, reply="<img src=x> {{ user }}")

    text = browse(get, add_run(release, [reply], None, title="small")).text

    assert "&lt;img src=x&gt; {{ user }}" in text
    assert (text.count("Not in the expected form"), text.count("No prediction")) == (1, 1)


def test_boxes_are_drawn_in_pixels_and_inside_the_image(get):
    _, asked, spotter = signs()

    for run, question in (asked, "What does the door say?"), (spotter, ""):
        [case] = browse(get, run).context["cases"]
        boxes = [layer.parts[0].box for layer in case.drawn]
        assert boxes == [[40, 12, 180, 52], [200, 150, 200, 120]]
        assert case.exhibit.question == question
    assert browse(get, asked, beside=spotter.pk).status_code == 400


def test_an_unfinished_run_shows_no_mistakes(get):
    run = typos(1, 0).runs.create(title="halfway", source=Run.Source.MODEL)

    assert "This run is unfinished" in browse(get, run).text


def test_a_researcher_sees_a_releases_images_and_no_others(get):
    release = typos(1, 0)
    [released], [later] = items_of(release), add_images(release.project, 1)

    assert get(release, f"releases/1/images/{released.key}").getvalue().startswith(b"\x89PNG")
    assert get(release, f"releases/1/images/{later.key}").status_code == 404
    assert get(release, f"releases/2/images/{released.key}").status_code == 404
