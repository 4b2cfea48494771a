"""Headless Chromium, driven over the DevTools protocol on a pair of pipes."""

import base64
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome") or ""
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    # Its sandbox cannot start as root or in a container, and the only pages are our own.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]

Message = dict[str, Any]


class Browser:
    def __enter__(self) -> "Browser":
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # The protocol's pipes must be the descriptors 3 and 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *FLAGS]
        command.append(f"--user-data-dir={self.profile.name}")
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.unread = b""
        self.calls = 0
        self.session: Message = {}
        self.events: list[Message] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.resize(1280, 900)
        return self

    def __exit__(self, *error: object) -> None:
        self.process.terminate()
        self.process.communicate()
        self.profile.cleanup()

    def receive(self) -> Message:
        while b"\0" not in self.unread:
            piece = self.answers.read(1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method: str, **params: object) -> Message:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.requests.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, code: str) -> object:
        result = self.call("Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def resize(self, width: int, height: int) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def open(self, report: Path) -> float:
        """Returns the seconds until every chart was drawn. An error or a request is a failure."""
        self.events.clear()
        start = time.perf_counter()
        self.call("Page.navigate", url=report.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        while not self.evaluate("document.body.dataset.drawn"):
            self.check()
            assert time.perf_counter() - start < 120
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        self.check()
        urls = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        assert [url for url in urls if not url.startswith(("data:", "blob:"))] == [report.as_uri()]
        return seconds

    def seen(self, *methods: str) -> list[Message]:
        return [event["params"] for event in self.events if event.get("method") in methods]

    def check(self) -> None:
        complaints = self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        assert not complaints, complaints

    def screenshot(self) -> bytes:
        """Of the whole page, as a PNG."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1})
        return base64.b64decode(picture["data"])
