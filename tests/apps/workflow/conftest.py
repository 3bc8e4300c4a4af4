import pytest

pytest.register_assert_rewrite("tests.apps.workflow.machine")
