"""Just enough WebDriver to open a local file in Chromium."""

import contextlib
import json
import os
import re
import subprocess
import urllib.request

from harness import need

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1200,900"]


class Browser:
    def __init__(self, address):
        self.address = address

    def ask(self, path, body=None, method="POST"):
        request = urllib.request.Request(self.address + path, json.dumps(body or {}).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def open(self, path):
        self.ask("/url", {"url": path.as_uri()})

    def evaluate(self, expression):
        helpers = "const all = (query, root = document) => [...root.querySelectorAll(query)];"
        return self.ask("/execute/sync", {"script": f"{helpers} return {expression};", "args": []})

    def click(self, query):
        (element,) = self.ask("/element", {"using": "css selector", "value": query}).values()
        self.ask(f"/element/{element}/click")

    def console(self):
        return self.ask("/se/log", {"type": "browser"})


@contextlib.contextmanager
def chromium(profile):
    options = {"binary": str(need("chromium", "chromium-browser")),
               "args": [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]}
    with subprocess.Popen([need("chromedriver"), "--port=0"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as driver:
        try:
            port = next(match[1] for line in driver.stdout if (match := re.search(r"successfully on port (\d+)", line)))
            browser = Browser(f"http://127.0.0.1:{port}/session")
            wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
            browser.address += "/" + browser.ask("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            try:
                yield browser
            finally:
                browser.ask("", method="DELETE")
        finally:
            driver.terminate()
