import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from epsilon_lab.engine.jobs.lab import Lab
from support.command import PROGRAM, Command

PATIENCE = 120  # Seconds. Only a failing test waits this long.
expect.set_options(timeout=PATIENCE * 1000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Server:
    """`epsilon-lab` on a free port, with its store in `home`. `words` are another command, up to its port."""

    def __init__(self, home, *, program=PROGRAM, words=None, workers=None, **environment):
        self.home, self.port = Path(home), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = self.home / "server.log"
        words = [*(words or [program, "--no-browser", "--port"]), str(self.port)]
        words += ["--workers", str(workers)] if workers else []
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                words, env=Command(home, **environment).environment, cwd=self.home, stdout=log, stderr=log
            )

    def __enter__(self):
        wait_until(self._answers)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def cancel_jobs(self):
        """What a page started by itself would slow the next test."""
        lab = Lab(self.home)
        for job in lab.jobs():
            lab.forget(job)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@contextmanager
def open_browser(path="chromium", *flags):
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", *flags]
        yield playwright.chromium.launch(executable_path=shutil.which(path), args=flags)


@contextmanager
def open_page(browser, server, *, width=1366, height=768, dark=False):
    size, scheme = {"width": width, "height": height}, "dark" if dark else "light"
    with browser.new_context(
        base_url=server.url, viewport=size, color_scheme=scheme, reduced_motion="reduce"
    ) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, addresses, crashes = context.new_page(), [], []
        context.on("request", lambda request: addresses.append(urlsplit(request.url)))
        page.on("pageerror", lambda error: crashes.append(error.message))
        logged = server.log.stat().st_size
        yield page
        assert not crashes
        assert "Traceback" not in (log := server.log.read_bytes()[logged:].decode()), log
        assert not [
            each.geturl() for each in addresses if each.scheme.startswith("http") and each.hostname != "127.0.0.1"
        ]


def navigate(page, title):
    page.locator(".st-key-navigation").get_by_role("link", name=title, exact=True).first.click()
    expect(page).to_have_title(f"{title} · Epsilon Lab")


def download(page, title):
    with page.expect_download() as started:
        page.get_by_role("button", name=title).click()
    return started.value.path()


def unfold(page, title):
    """Opens an expander, and waits until what is in it has stopped moving."""
    expander = page.locator("details", has=page.locator("summary", has_text=title))
    expander.locator("summary").click()
    wait_until(lambda: expander.evaluate("each => each.open && !each.style.height && !each.getAnimations().length"))


def choose(page, question, option):
    box = page.get_by_role("combobox", name=question)
    # A scroll that the page hears of late would close the list again.
    box.scroll_into_view_if_needed()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
