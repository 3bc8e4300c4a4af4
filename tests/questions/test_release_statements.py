from inference.models import VisionModel
from questions.registry import save_model
from tests.exports.test_releases import freeze
from tests.questions.support import ACCEPT, REJECT, draft, gold, good_question, review
from tests.support.factories import signed_in
from twinread.backends import ModelSettings


def test_the_page_names_only_models_with_released_questions_and_asks_for_their_ids(
    project, model, endpoint, reviewers, lead
):
    endpoint.script(good_question)
    tried = save_model(VisionModel(name="tried"), ModelSettings(model="a/tried", url=endpoint.url))
    gold(project, "OPEN"), draft(project, tried), review(reviewers[0], REJECT)
    gold(project, "SALE"), draft(project, model)
    for reviewer in reviewers[:2]:
        review(reviewer, ACCEPT)
    freeze(project)

    page = signed_in(lead.user).get("/projects/signs/releases").text

    assert "1 question drafted by org/vlm, of which" in page
    assert "has a question’s “id”" in page
