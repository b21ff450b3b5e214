"""Find Chromium. Run as a module, install one if there is none."""

import shutil
import subprocess
import sys

from tests.browser.debian import try_to_install

SHELL = "chromium-headless-shell"
"""Preferred, because the whole browser also builds an unseen window for each profile, which is slow."""


def on_path():
    """The browser on PATH, or None for Playwright's own."""
    names = SHELL, "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


def install():
    try_to_install(SHELL, "fonts-liberation")
    if not on_path():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__" and not on_path():
    install()
