"""Posting a page's form as a browser does."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = []

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.forms.append({"hidden": {}, "buttons": set()})
        elif tag == "input" and attributes.get("type") == "hidden" and self.forms:
            self.forms[-1]["hidden"][attributes["name"]] = attributes.get("value") or ""
        elif tag == "button" and self.forms:
            self.forms[-1]["buttons"].add(attributes.get("name"))


def rendered_form(client, path, button=None):
    """Load a page and return the hidden values of the form with that button, or of its last form.

    Post the result twice, with the visible values added, to double-click that form.
    """
    parser = _Forms()
    parser.feed(client.get(path).text)
    form = [form for form in parser.forms if not button or button in form["buttons"]][-1]
    return form["hidden"] | ({button: ""} if button else {})
