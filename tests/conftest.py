import shutil

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
NO_PANEL = {"browser.download.alwaysOpenPanel": False}  # it would take the focus from the page
# Each browser's names on PATH, and how to start it. A stock Firefox is driven over WebDriver BiDi.
BROWSERS = {
    "chromium": (["chromium", "chromium-browser"], {"args": QUIET}),
    "firefox": (["firefox-esr", "firefox"], {"channel": "moz-firefox", "firefox_user_prefs": NO_PANEL}),
}


def pytest_addoption(parser):
    parser.addoption("--browser", choices=BROWSERS, default="chromium", help="The one for browser tests.")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    """Where the browser saves files."""
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def browser(request, downloads):
    """A real browser from PATH: Chromium, or with `--browser firefox`, Firefox."""
    playwright, name = pytest.importorskip("playwright.sync_api"), request.config.option.browser
    commands, options = BROWSERS[name]
    if not (path := next(filter(None, map(shutil.which, commands)), None)):
        pytest.skip(f"There is no {name} on PATH.")
    with playwright.sync_playwright() as driver:
        browser = driver[name].launch(executable_path=path, downloads_path=downloads, **options)
        yield browser
        browser.close()


@pytest.fixture
def page(request, browser):
    """A fresh page, with its console errors in `problems` and the URLs it asked for in `requests_made`."""
    if (mark := request.node.get_closest_marker("chromium_only")) and browser.browser_type.name != "chromium":
        pytest.skip(f"Playwright cannot {mark.args[0]} in a stock Firefox.")
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    page.problems, page.requests_made = [], []
    page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("request", lambda request: page.requests_made.append(request.url))
    yield page
    context.close()
