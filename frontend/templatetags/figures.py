"""Template tags for figures, images and links to images."""

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.context import RequestContext
from django.utils.html import format_html
from django.utils.safestring import SafeString

from adjudication.releasable import Hold
from adjudication.stats.agreement import Report
from annotation.models import Image, Item
from frontend.common import display
from frontend.dashboard.panel import Value

register = template.Library()

register.filter("language_title", display.language_title)


@register.filter
def state_chip(item: Item) -> SafeString:
    """Render an item's state. `get_state_display` is slower, since it translates every state."""
    tone, state = ("bad", Hold.EXCLUDED) if item.excluded else (item.state, item.state)
    return format_html('<span class="chip {}">{}</span>', tone, str(display.STATE_TITLES[state]))


@register.filter
def value(figure: Report, share: bool = False) -> str:
    return display.format_number(figure["value"], share=share)


@register.filter
def interval(figure: Report, share: bool = False) -> str:
    return display.format_interval(figure, share=share)


@register.filter
def cell(content: Value) -> Value:
    if isinstance(content, float):
        return f"{content:z,.3f}"
    return "–" if content is None else intcomma(content) if isinstance(content, int) else content


@register.simple_tag(takes_context=True)
def images_url(context: RequestContext, **selection: object) -> str:
    """Return the URL of a selection. A page with many such links passes its `display`."""
    project_display = context.get("display") or display.ProjectDisplay(context["project"])
    return project_display.images_url(**selection)


@register.filter
def font_size(image: Image) -> float:
    """Return the font size for numbers drawn on an image, in the image's pixels."""
    return max(image.width / 48, image.height / 44)
