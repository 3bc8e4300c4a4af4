from django.db import connection

from annotation.models import Project

# Steps through the index from one language to the next, where DISTINCT would read every image.
_LANGUAGES = """
WITH RECURSIVE tags (tag) AS (
    SELECT min(language) FROM annotation_item WHERE project_id = %s
    UNION ALL
    SELECT (SELECT min(language) FROM annotation_item WHERE project_id = %s AND language > tag)
    FROM tags WHERE tag IS NOT NULL
)
SELECT tag FROM tags WHERE tag IS NOT NULL
"""


def languages_in(project: Project) -> list[str]:
    """The tags of its images, in order."""
    with connection.cursor() as cursor:
        cursor.execute(_LANGUAGES, [project.pk, project.pk])
        return [tag for (tag,) in cursor.fetchall()]
