"""Exceeds each limit in docs/reference/limits.md under a memory cap, and prints what came of it.

A case gets a size: one more than the docs allow and, where that is cheap to make, far more.
"""

import json
import re
import resource
import struct
import sys
import zipfile
import zlib
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp

import django
from django.core.files import File
from django.test import Client, RequestFactory
from django.utils.module_loading import import_string

from tests.support.theirs import sample
from twinread import replies, scoring
from twinread.drafting import clean_prompt, clean_question
from twinread.formats._json_files import read_json_text
from twinread.formats.answers import read_answers
from twinread.formats.finished import open_finished
from twinread.formats.finished._advspot import read_advspot
from twinread.formats.tables import read_table
from twinread.formats.taxonomies import load_taxonomy
from twinread.images import open_source, prepare
from twinread.kinds import KINDS
from twinread.splits import read_shares

HEADROOM = 500 * 10**6
FAR = 4 * 10**9
UNITS = {"MB": 10**6, "GB": 10**9, "MiB": 2**20, "megapixels": 10**6}
CASES = {}


def documented_limits():
    text = Path(__file__).parents[2].joinpath("docs/reference/limits.md").read_text()
    rows = re.findall(r"^\| (.+) \| ([\d,.]+) ?(\w*) \|$", text.partition("\n## ")[0], re.M)
    return {what: int(float(n.replace(",", "")) * UNITS.get(unit, 1)) for what, n, unit in rows}


def case(what, refusal, far=None):
    return lambda exceed: CASES.setdefault(what, (exceed, refusal, far))


def written(name, content, size=None):
    """Beyond its content, a file of `size` is a hole, which takes no disk."""
    path = Path(mkdtemp(dir=sys.argv[1]), name)
    with path.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.truncate(size)
    return path


def zipped(name, content=b"", stated_size=None):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.getinfo(name).file_size = stated_size or len(content)
    return file.getvalue()


def end_of_zip(listing_size):
    return struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, listing_size, 0, 0)


def read_images(path):
    with open_source(path) as source:
        source.entries[0].read()


def read_gold(path):
    with open_finished(path) as finished:
        return str(finished.problems)


def parse_request(body):
    import_string("api.parsing.StorableJSONParser")().parse(body)


@case("an upload", "413", FAR * 100)
def _(size):
    return Client().post("/sign-in", CONTENT_LENGTH=str(size), HTTP_HOST="localhost").status_code


@case("files in an upload, where a zip counts as one", "TooManyFilesSent")
def _(count):
    return RequestFactory().post("/", {"files": [BytesIO() for _ in range(count)]}).FILES


@case("depth of a path in an upload", "cannot be a file’s name", 100_000)
def _(depth):
    import_string("annotation.storage.uploads.keep")([("/".join("a" * depth), File(BytesIO()))])


@case("a form, without its files", "RequestDataTooBig")
def _(size):
    return RequestFactory().post("/", {"text": "x" * size}).POST


@case("fields in a form", "TooManyFieldsSent", 1_000_000)
def _(count):
    return RequestFactory().post("/", "a&" * count, "application/x-www-form-urlencoded").POST


@case("a request to the API", "larger than", FAR)
def _(size):
    with written("body", "{}", size).open("rb") as body:
        parse_request(body)


@case("nesting in a request to the API", "recursion limit", 500_000)
def _(depth):
    parse_request(BytesIO(b"[" * depth + b"1" + b"]" * depth))


@case("pairs or regions in an answer", "at most 1,?000", 30_000)
def _(count):
    pairs = [{"wrong": f"{n}", "correct": "a"} for n in range(count)]
    KINDS["corrections"].clean({"pairs": pairs}, None, (9, 9))


@case("the text of a pair or a region", "at most 1,?000", 10**6)
def _(length):
    KINDS["regions"].clean({"regions": [{"box": [0, 0, 5, 5], "text": "x" * length}]}, None, (9, 9))


@case("a note with an answer", "no more than 2000")
def _(length):
    body = import_string("api.serializers.SubmitBody")
    body(data={"answer": {}, "note": "x" * length}).is_valid(raise_exception=True)


@case("guidelines", "at most 50000")
def _(length):
    import_string("annotation.projects.guidelines.revise_guidelines")(None, "x" * length)


@case("a drafting prompt", "10,?000")
def _(length):
    clean_prompt("{text} {box} ".ljust(length, "x"))


@case("a question that is drafted or typed", "500")
def _(length):
    clean_question("x" * length)


@case("labels in a taxonomy", "at most 2000", 100_000)
def _(count):
    load_taxonomy(written("labels.csv", "\n".join(["label", *map(str, range(count))])))


@case("a taxonomy in JSON", "larger than 5 MB", FAR)
def _(size):
    load_taxonomy(written("labels.json", "[]", size))


@case("an image's file", "larger than 100 MB", FAR)
def _(size):
    read_images(written("images.zip", zipped("a.png", stated_size=size)))


@case("an image", "200 megapixels", FAR)
def _(pixels):
    header = b"IHDR" + struct.pack(">2L5B", 20_000, -(-pixels // 20_000), 8, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(b""), b"IEND"]
    framed = (struct.pack(f">L{len(c)}sL", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    prepare(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@case("a zip's list of files", "^(.*list of files.*\n?){4}$", FAR)
def _(size):
    def refusal(name, read):
        path = written(name, b"PK\3\4", size)
        with path.open("ab") as file:
            file.write(end_of_zip(size))
        return outcome(read, path)

    readers = [
        ("a.zip", read_images),
        ("a.zip", read_answers),
        ("a.zip", scoring.read_benchmark),
        ("a.xlsx", lambda path: list(read_table(path, ["image"]))),
    ]
    return "\n".join(refusal(*reader) for reader in readers)


@case(
    "rows of the manifests in a folder or zip that describe no further image in it",
    "More than 100,000",
)
def _(count):
    read_images(written("manifest.jsonl", '{"image": "a"}\n' * 50 * count).parent)


@case("a line of a table or of JSON Lines", "longer than 5,000,000", FAR)
def _(length):
    list(read_table(written("a.csv", "image\n", len("image\n") + length), ["image"]))


@case("the row that holds a table's header", "needs a header row", 10**6)
def _(row):
    list(read_table(written("a.csv", "title\n" * (row - 1) + "image\na.png"), ["image"]))


@case("a workbook, unpacked", "more than 200 MB", FAR)
def _(size):
    list(read_table(written("a.xlsx", zipped("sheet.xml", stated_size=size)), ["image"]))


@case("a JSON file of answers", "larger than 2000 MB", FAR)
def _(size):
    read_answers(written("a.json", "[", size))


@case("values in one entry of a JSON file of answers over 20 MB", "than 3,000,000 values")
def _(count):
    read_answers(written("a.json", "[[" + "0," * count + "0]]" + " " * 20_000_000))


@case("an XML file of answers", "larger than 500 MB", FAR)
def _(size):
    read_answers(written("a.xml", "<annotations>", size))


@case("lists and objects in a JSON file of gold or predictions", "lists and objects")
def _(count):
    read_json_text(written("a.json", "[" + "[]," * (count - 2) + "[]]"))


@case("nesting in an XML file of answers", "nested too deeply", 10**6)
def _(depth):
    inner = "<a>" * (depth - 1) + "</a>" * (depth - 1)
    read_answers(written("a.xml", f"<annotations>{inner}</annotations>"))


@case("one image's element in an XML file of answers", "20 MB")
def _(size):
    text = " " * (size + 2**20)  # It is measured a block at a time.
    read_answers(written("a.xml", f'<annotations><image name="a">{text}</image></annotations>'))


@case("an image's or an annotator's name in a file of answers", "2,?000", 10**6)
def _(length):
    line = {"image": "x" * length, "annotator": "a", "answer": {"pairs": []}}
    read_answers(written("a.jsonl", json.dumps(line)))


@case("zips of answers, unpacked", "unpacks at most 500 MB", FAR)
def _(size):
    read_answers(written("a.zip", zipped("a.jsonl", stated_size=size)))


@case("zips of answers inside one another", "nested too deeply", 100)
def _(depth):
    content = zipped("a.jsonl")
    for _ in range(depth - 1):
        content = zipped("a.zip", content)
    read_answers(written("a.zip", content))


@case("files in one import of answers", "at most 200,000 files")
def _(count):
    one = zipped("a.csv")
    listing = one[one.index(b"PK\1\2") : one.index(b"PK\5\6")] * count
    read_answers(written("a.zip", listing + end_of_zip(len(listing))))


@case("`benchmark.json`", "larger than 1 GB", FAR)
def _(size):
    scoring.read_benchmark(written("a.zip", zipped("benchmark.json", stated_size=size)))


@case("gold or predictions in another tool's JSON", "^(.*than 500 MB.*\n?){2}$", FAR)
def _(size):
    path = written("a.json", json.dumps([sample()], indent=1), size)
    readers = [partial(read_advspot, taxonomy=None), scoring.read_predictions]
    return "\n".join(outcome(read, path) for read in readers)


@case("a line of a TSV for VLMEvalKit", "longer than 140,000,000", FAR)
def _(length):
    header = "index\tquestion\tanswer\n"
    return read_gold(written("a.tsv", header, len(header) + length))


@case("right answers to an imported question", "at most 100")
def _(count):
    row = f"1\tWhat?\t{[str(n) for n in range(count)]}\ta.png"
    return read_gold(written("a.tsv", f"index\tquestion\tanswer\timage_path\n{row}\n"))


@case("an uploaded file of predictions", "at most 100 MB", FAR)
def _(size):
    with written("a.jsonl", "", size).open("rb") as file:
        import_string("evaluation.uploads.upload")(None, File(file), None, title="a")


@case("splits in one random draw", "at most 20 splits")
def _(count):
    read_shares(",".join(f"s{number}=1" for number in range(count)))


@case("nesting in a model's reply, which is otherwise unparsed", r"^\[\]$", 10**6)
def _(depth):
    return list(replies.json_values("[" * depth + "]" * depth))


def outcome(function, argument):
    try:
        return str(function(argument))
    except Exception as error:  # noqa: BLE001 (a MemoryError is reported like any wrong refusal)
        return f"{type(error).__name__}: {error}"


def cap_memory():
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    most = pages * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (most, most))


def verdict(what, most):
    exceed, refusal, far = CASES[what]
    for size in filter(None, [most + 1, far]):
        if not re.search(refusal, said := outcome(exceed, size)):
            return f"at {size}: {said[:400]}"
    return "refused"


if __name__ == "__main__":
    django.setup()
    import_string("twinread_site.urls.urlpatterns")
    cap_memory()
    print(json.dumps({what: verdict(what, most) for what, most in documented_limits().items()}))
