"""Agreement between two blind answers. docs/methods/agreement.md defines every figure."""

from twinread.agreement._encoding import EncodedRecords, Record
from twinread.agreement._files import measure_file
from twinread.agreement._panels import measure_panel
from twinread.agreement._report import measure
from twinread.agreement._units import hide_categories

__all__ = [
    "EncodedRecords",
    "Record",
    "hide_categories",
    "measure",
    "measure_file",
    "measure_panel",
]
