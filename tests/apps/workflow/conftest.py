import pytest

pytest.register_assert_rewrite(
    *(f"tests.apps.workflow.{name}" for name in ("counts", "invariants", "leads", "workers"))
)
