"""Pages in a browser that must stay free of console errors and of requests to other hosts."""

from urllib.parse import urlsplit

from axe_playwright_python.base import AXE_SCRIPT

LOCALES = {"en": "en-GB", "zh": "zh-CN"}
# The hash of "body {}". Playwright adds that style for a screenshot in Firefox, which refuses it.
SCREENSHOT_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
# Filtered in the page, since passing axe's whole report to Python takes longer than making it.
_RUN_AXE = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], selectors: false });
    return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) =>
            nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
}"""


class Visits:
    def __init__(self, browser):
        self._browser, self._contexts = browser, []
        self.errors = []
        """A test that causes errors on purpose checks them, and clears this list."""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for context in self._contexts:
            context.close()
        assert self.errors == [], self.errors

    def new_page(self, address, *, language="en", theme="light", size=(1440, 900), **options):
        """Open a blank page in a new browser profile. Its `goto` takes paths under `address`."""
        context = self._browser.new_context(
            base_url=address,
            locale=LOCALES[language],
            color_scheme=theme,
            viewport={"width": size[0], "height": size[1]},
            **options,
        )
        self._contexts.append(context)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda event: self._record(str(event.error)))
        context.on("console", lambda line: line.type == "error" and self._record(line.text))
        context.on("request", lambda request: self._check_host(request.url, address))
        return context.new_page()

    def _record(self, error):
        if SCREENSHOT_STYLE not in error:
            self.errors.append(error)

    def _check_host(self, url, address):
        if url.startswith("http") and urlsplit(url).netloc != urlsplit(address).netloc:
            self.errors.append(f"a request to {url}")


def axe_findings(page):
    """Return serious and critical findings, as short lines."""
    page.evaluate(AXE_SCRIPT)
    return page.evaluate(_RUN_AXE)
