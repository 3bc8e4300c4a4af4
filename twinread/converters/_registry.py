"""The export formats, and which releases each can hold."""

from collections.abc import Callable
from dataclasses import dataclass

from twinread.converters import (
    _advspot,
    _coco,
    _croissant,
    _huggingface,
    _icdar,
    _inspect,
    _paddleocr,
    _vlmevalkit,
)
from twinread.converters._facts import has_questions
from twinread.errors import InputError, Message
from twinread.formats.release import BENCHMARK, Files, FrozenRelease
from twinread.formats.statements import Facts
from twinread.kinds import kind_named


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    purpose: Message
    write: Callable[[FrozenRelease], Files]
    """Each file must be read to its end before the next is requested."""
    needs_images: bool = True
    lists_withheld: bool = False
    """Whether it includes the items whose image may not be redistributed."""
    needs_boxes: bool = False
    needs_questions: bool = False
    suffix: str = ".zip"
    """Any suffix other than ".zip" means that the export is a single file."""

    def files(self, release: FrozenRelease) -> Files:
        """Return the files, whose bytes never vary. Raises InputError if there is a `refusal`."""
        if refusal := self.refusal(release.facts):
            raise InputError(refusal)
        return self.write(release)

    def refusal(self, facts: Facts) -> Message | None:
        if self.needs_boxes and not kind_named(facts["kind"]).has_questions:
            return Message(
                "%(format)s holds boxes with text, and this release is of the kind “%(kind)s”.",
                format=self.title,
                kind=facts["kind"],
            )
        if self.needs_questions and not has_questions(facts):
            return Message(
                "%(format)s holds questions, and this release has no accepted question.",
                format=self.title,
            )
        if self.needs_images and facts["rights"]["withheld"] == facts["counts"]["released"]:
            return Message(
                "%(format)s needs images, and none in this release may be redistributed.",
                format=self.title,
            )
        return None

    def warning(self, facts: Facts) -> Message | None:
        if self.lists_withheld or not facts["rights"]["withheld"]:
            return None
        return Message(
            "Images left out of this format, since they may not be redistributed: %(count)s.",
            count=facts["rights"]["withheld"],
        )


FORMATS = {
    format_.name: format_
    for format_ in (
        Format(
            "twinread",
            "Twinread",
            Message("The release itself: gold, images, datasheet and checksums."),
            FrozenRelease.files,
            needs_images=False,
            lists_withheld=True,
        ),
        Format(
            "gold-json",
            "JSON",
            Message("benchmark.json alone, without the images. Enough for scoring."),
            lambda release: [(BENCHMARK, release.read(BENCHMARK))],
            needs_images=False,
            lists_withheld=True,
            suffix=".json",
        ),
        Format(
            "huggingface",
            "Hugging Face",
            Message("A folder with its dataset card, for datasets.load_dataset and the Hub."),
            _huggingface.files,
            lists_withheld=True,
        ),
        Format(
            "advspot",
            "AdvSpot",
            Message("advspot.json, for ArmorOCR’s script."),
            _advspot.files,
            needs_boxes=True,
            needs_questions=True,
        ),
        Format(
            "vlmevalkit",
            "VLMEvalKit",
            Message("A TSV and its images, for the folder LMUData."),
            _vlmevalkit.files,
        ),
        Format(
            "inspect",
            "Inspect",
            Message("samples.jsonl, for json_dataset."),
            _inspect.files,
        ),
        Format(
            "coco",
            "COCO",
            Message("annotations.json, for pycocotools and text detectors."),
            _coco.files,
            needs_boxes=True,
        ),
        Format(
            "icdar",
            "ICDAR",
            Message("A gt_ID.txt for each image, for the Robust Reading scripts."),
            _icdar.files,
            needs_boxes=True,
        ),
        Format(
            "paddleocr",
            "PaddleOCR",
            Message("Label.txt, for training PaddleOCR’s detector."),
            _paddleocr.files,
            needs_boxes=True,
        ),
        Format(
            "croissant",
            "Croissant",
            Message("croissant.json, with responsible-AI fields, for a data set’s submission."),
            _croissant.files,
            needs_images=False,
            lists_withheld=True,
        ),
    )
}


def format_named(name: str) -> Format:
    """Return the format with this name, in any letter case."""
    if name.lower() not in FORMATS:
        raise InputError(
            Message(
                "“%(name)s” is not a format. Use %(names)s.",
                name=name[:50],
                names=", ".join(FORMATS),
            )
        )
    return FORMATS[name.lower()]
