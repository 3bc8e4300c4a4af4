"""What PaddleOCR's label files mean by certain texts, for both reading and writing them."""

LABEL_FILE = "Label.txt"
ALSO_IGNORED = "*"
"""PaddleOCR's training leaves out a region with this text, as it does one with ###."""
UNTRANSCRIBED = ("TEMPORARY", "待识别")
"""PPOCRLabel's text for a new box, in its two languages."""
