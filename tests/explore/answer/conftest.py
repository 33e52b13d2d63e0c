from tests.support.exploring import ask, project, use  # noqa: F401
from tests.support.models import pass_time  # noqa: F401
