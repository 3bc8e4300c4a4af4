from tests.frontend.dashboard.conftest import lead, project  # noqa: F401
