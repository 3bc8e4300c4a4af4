import pytest

from adjudication.stats.freshness import get_figures
from annotation import jobs
from exports.releases import start_release
from study import balance
from tests.evaluation.baselines.support import released, with_gold
from tests.study.support import CLEAN, TYPO
from tests.support.factories import add_images
from twinread.errors import InputError


def test_a_release_is_made_from_a_sample_that_meets_the_targets(project):
    with_gold(project, TYPO, TYPO, TYPO, CLEAN, CLEAN)
    with_gold(project, TYPO, language="zh-Hans")
    balance.set_target(project, 2, language="en", marked=True)
    balance.set_target(project, 1, marked=False)
    balance.set_target(project, 3, language="ZH")
    found = balance.target_progress(project, get_figures(project)[0])
    assert [(one.gold, one.short) for one in found] == [(3, 0), (2, 0), (1, 2)]

    sample, again = (balance.draw_sample(project, name, seed=7) for name in "ab")
    release = start_release(project, "1", selection=sample)
    jobs.run(release.job.pk)
    release.refresh_from_db()

    assert released(release).keys() == {item.key for item in again.items.all()}
    assert [target["got"] for target in release.facts["selection"]["targets"]] == [2, 1, 1]
    assert release.facts["counts"]["left_out"]["unselected"] == 2


def test_a_target_is_replaced_and_removed_by_its_conditions(project):
    balance.set_target(project, 5, language="en")
    balance.set_target(project, 9, language="EN")
    assert project.targets.get().wanted == 9

    balance.set_target(project, 0, language="en")

    with pytest.raises(InputError, match="needs a target"):
        balance.draw_sample(project, "a", seed=1)


@pytest.mark.parametrize("images", [1, 4])
def test_a_selection_is_saved_in_a_fixed_number_of_queries(
    project, images, django_assert_num_queries
):
    add_images(project, 5)
    ids = sorted(project.items.values_list("pk", flat=True))[-images:]

    with django_assert_num_queries(6):
        saved = balance.save_selection(project, "some", ids)

    assert sorted(saved.items.values_list("pk", flat=True)) == ids
