"""Moved to `annotation.blindness`."""

from annotation.blindness import open_answers as open_answers
