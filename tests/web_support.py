"""`scrimmage web` as a process, plain requests to it, and Chromium."""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT, finish, launch

STORED = ROOT / "tests" / "stored" / "format-1"
STORED_2 = STORED.with_name("format-2")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MILLISECONDS = 25_000
LAPTOP, PHONE, SMALL_PHONE = ({"width": x, "height": y} for x, y in ((1366, 768), (390, 844), (320, 568)))
# Root is bound by a file's permissions once it lacks these capabilities.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []

expect.set_options(timeout=MILLISECONDS)


class Site:
    def __init__(self, process):
        announced = re.match(r"Open (http://127\.0\.0\.1:(\d+)) ", process.stdout.readline())
        assert announced, process.stderr.read()
        self.url, self.port = announced[1], int(announced[2])

    def request(self, path, method="GET", body=None, headers=None):
        """The status and the body. The path is sent as it is."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            data = None if body is None else json.dumps(body)
            connection.request(method, path, data, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read()

    def json(self, path, body=None, status=200, method=None, **query):
        got, data = self.request(f"/api/{path}?{urlencode(query)}", method or ("POST" if body else "GET"), body)
        assert got == status, data
        return json.loads(data)


@contextlib.contextmanager
def serving(stack, runs, *options, env=None, prefix=()):
    """Ends with Ctrl-C, which must be orderly."""
    process = launch(
        "web", "--port", 0, "--runs", runs, *options, cwd=stack.folder, env=stack.env | (env or {}), prefix=prefix
    )
    try:
        yield Site(process)
    finally:
        process.send_signal(signal.SIGINT)
        finish(process)


@contextlib.contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextlib.contextmanager
def visiting(browser, site, refusals=False, **options):
    """Without animation. It may raise no error and ask no other site. Only with `refusals` may a request fail."""
    with browser.new_context(**{"base_url": site.url, "reduced_motion": "reduce"} | options) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(MILLISECONDS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda box: (box.type == "confirm" or faults.append(box.message), box.accept()))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: site.url in request.url or faults.append(request.url))
        yield page
        assert not [fault for fault in faults if not (refusals and "Failed to load resource" in str(fault))]


def start(page, **choices):
    page.goto("/#/play")
    for name, value in choices.items():
        page.locator(f"select[name={name}]").select_option(value)
    page.get_by_role("button", name="Start the game").click()


def is_asked(page):
    settled = ", ".join(f"[data-status={status}]" for status in ("asking", "over", "failed", "stuck", "aside"))
    return page.locator(f".prompt:is({settled})").get_attribute("data-status") == "asking"


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
