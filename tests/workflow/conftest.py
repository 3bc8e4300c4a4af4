import pytest

pytest.register_assert_rewrite(
    *(f"tests.workflow.{name}" for name in ("counts", "invariants", "leads", "workers"))
)
