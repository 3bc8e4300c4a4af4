"""Exporting a frozen release in other tools' formats. docs/releases.md describes each."""

from twinread.converters._registry import FORMATS, Format, format_named

__all__ = ["FORMATS", "Format", "format_named"]
