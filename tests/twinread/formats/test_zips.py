import zipfile
from io import BytesIO
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from twinread.formats import _zip_writing
from twinread.formats.release import zip_stream


def by_zipfile(files):
    """Return the zip that `zipfile` writes, as it did for the first releases."""
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content)
    return stream.getvalue()


@given(
    st.dictionaries(st.text("ab图", min_size=1), st.integers(0, 120).map(b"x".__mul__), max_size=5),
    st.sampled_from([100, 2**31 - 1]),
    st.sampled_from([2, 0xFFFF]),
)
def test_the_bytes_equal_those_of_zipfile_on_both_sides_of_the_zip64_limits(files, size, entries):
    in_pieces = [(name, iter([content[:3], content[3:]])) for name, content in files.items()]

    with (
        patch.multiple(zipfile, ZIP64_LIMIT=size, ZIP_FILECOUNT_LIMIT=entries),
        patch.multiple(_zip_writing, _MAX_PLAIN_BYTES=size, _MAX_PLAIN_ENTRIES=entries),
    ):
        wanted = by_zipfile(files)
        assert b"".join(zip_stream(files.items())) == b"".join(zip_stream(in_pieces)) == wanted
