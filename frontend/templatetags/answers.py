"""Template filters that render the parts of an answer.

They build the HTML in Python, since an image's page can have 9,000 parts, and a template takes ten
times as long for each. Every text passes through `escape`.
"""

from collections.abc import Sequence
from html import escape

from django import template
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from frontend.common.layers import Layer, ShownPart

register = template.Library()

_NUMBER_POSITIONS = {"a": 'dy="-0.25em"', "b": 'x="100%" dy="-0.25em" text-anchor="end"'}
_BELOW = 'y="100%" dy="1em"'


@register.filter
def list_items(parts: Sequence[ShownPart], show_boxes: bool = False) -> SafeString:
    return mark_safe("".join([f"<li>{_render(part, show_boxes)}</li>" for part in parts]))


@register.filter
def paragraphs(parts: Sequence[ShownPart]) -> SafeString:
    return mark_safe("".join([f"<p>{_render(part, show_boxes=True)}</p>" for part in parts]))


@register.filter
def one_part(part: ShownPart) -> SafeString:
    return mark_safe(_render(part, show_boxes=False))


@register.filter
def outlines(layer: Layer) -> SafeString:
    """Render the SVG elements that outline and number each part that has a box."""
    position, elements = _NUMBER_POSITIONS.get(layer.side, _BELOW), []
    for number, part in enumerate(layer.parts, start=1):
        if part.box:
            (x, y, width, height), points = part.box, part.points
            style, name = (' class="ignored"', "#") if part.ignored else ("", number)
            elements.append(
                f'<polygon class="halo" points="{points}"/><polygon{style} points="{points}"/>'
                f'<svg x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}">'
                f"<text {position}>{name}</text></svg>"
            )
    return mark_safe("".join(elements))


def _render(part: ShownPart, show_boxes: bool) -> str:
    pieces = [f'<span class="chip">{escape(label)}</span>' for label in part.labels]
    if part.ignored:
        pieces.insert(0, f'<span class="muted"># {escape(_("Unreadable"))}</span>')
    elif part.text:
        pieces.insert(0, f'<span class="said">{escape(part.text)}</span>')
    elif not part.labels:
        pieces.append(f'<span class="muted">{escape(_("No text"))}</span>')
    if part.by_rule:
        pieces.append(f'<span class="hint place">{escape(_("by rule"))}</span>')
    if part.box and show_boxes:
        x, y, width, height = (int(number + 0.5) for number in part.box)
        pieces.append(f'<span class="hint place">{width} × {height} @ {x}, {y}</span>')
    return " ".join(pieces)
