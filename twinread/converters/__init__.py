"""Export a release in other tools' formats. See docs/reference/release-format.md."""

from twinread.converters._croissant import hosted_record
from twinread.converters._registry import FORMATS, Format, format_named

__all__ = ["FORMATS", "Format", "format_named", "hosted_record"]
