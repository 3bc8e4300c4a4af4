"""SQL statements that are built once, for the few paths that run on every answer.

The ORM takes several times longer to build one of the queue's statements than the database takes
to run it. Everywhere else, use the ORM as it is.
"""

from annotation.db.compiled import Change, compiled, compiled_change
from annotation.db.rows import insert, insert_values, save

__all__ = ["Change", "compiled", "compiled_change", "insert", "insert_values", "save"]
