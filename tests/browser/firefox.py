"""Find Firefox. Run as a module, install Debian's if there is none."""

import shutil
import sys

from tests.browser.debian import try_to_install

MISSING = "The smoke test needs firefox-esr or firefox on PATH. On Debian: apt install firefox-esr"


def on_path():
    return shutil.which("firefox-esr") or shutil.which("firefox")


def install():
    try_to_install("firefox-esr")
    if not on_path():
        sys.exit(MISSING)


if __name__ == "__main__" and not on_path():
    install()
