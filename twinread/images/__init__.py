"""Finding image files, and preparing them for storage."""

from twinread.images._entries import Entry, is_junk, stored_name
from twinread.images._pages import page_frames, page_name
from twinread.images._preparing import PreparedImage, black_out, prepare, scaled_png
from twinread.images._sources import open_source, open_upload

__all__ = [
    "Entry",
    "PreparedImage",
    "black_out",
    "is_junk",
    "open_source",
    "open_upload",
    "page_frames",
    "page_name",
    "prepare",
    "scaled_png",
    "stored_name",
]
