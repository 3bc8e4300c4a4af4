"""A stand-in for a model that finds dark shapes, behind a server that may scale images down."""

import json
from io import BytesIO
from math import floor, sqrt

import numpy as np
from PIL import Image


def find_lines(request):
    """Return the size of a request's image, and the box of each band of dark rows in it."""
    image = Image.open(BytesIO(request.image)).convert("L")
    dark = np.asarray(image) < 128
    edges = np.flatnonzero(np.diff(dark.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    boxes = []
    for top, bottom in edges.tolist():
        columns = np.flatnonzero(dark[top:bottom].any(axis=0)).tolist()
        boxes.append([columns[0], top, columns[-1] + 1, bottom])
    return image.size, boxes


def spotter(words, grid, *, y_first=False):
    """Return an endpoint's step that boxes each line. `grid` maps an image's size to its scale."""

    def reply(request):
        size, boxes = find_lines(request)
        regions = []
        for word, box in zip(words, boxes, strict=True):
            x1, y1, x2, y2 = (
                round(e * grid(size)[i % 2] / size[i % 2], 3) for i, e in enumerate(box)
            )
            regions.append(
                {"text": word, "bbox": [y1, x1, y2, x2] if y_first else [x1, y1, x2, y2]}
            )
        return json.dumps(regions)

    return reply


def qwen_grid(max_pixels):
    """Return the size at which a server with this limit gives an image to Qwen2.5-VL."""

    def grid(size):
        width, height = (round(side / 28) * 28 for side in size)
        if width * height <= max_pixels:
            return width, height
        return [floor(side * sqrt(max_pixels / size[0] / size[1]) / 28) * 28 for side in size]

    return grid
