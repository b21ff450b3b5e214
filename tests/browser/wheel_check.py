"""Install the project as a user would, and use it in Chromium: ``python -m tests.browser.wheel_check``.

It does so twice, in new environments outside the checkout: with the newest dependencies, and with the oldest
that pyproject.toml allows.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

ROOT = Path(__file__).parents[2]

HOMEWORK = Path(__file__).resolve().parents[1] / "formats" / "homework1"
LIBRARY_ALONE = """
import sys, cdn_core, cdn_core.ranking
for package in (cdn_core, cdn_core.ranking):
    [getattr(package, name) for name in package.__all__]
assert "site-packages" in cdn_core.__file__
assert not {"panel", "bokeh", "holoviews", "param", "tornado"} & set(sys.modules)
"""


def build(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def install_newest(env, python, source):
    subprocess.run([python, "-m", "venv", env], check=True)
    subprocess.run([env / "bin" / "python", "-m", "pip", "install", "--quiet", source], check=True)


def install_oldest(env, python, source):
    """Also runs the library's doctests there, since the other tests see only the locked versions."""
    uv, inside = [sys.executable, "-m", "uv", "--quiet"], env / "bin" / "python"
    floors = ["--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml"]
    subprocess.run([*uv, "venv", "--python", python, env], check=True)
    install = [*uv, "pip", "install", "--python", inside]
    subprocess.run([*install, *floors, "--only-binary", ":all:", "pytest>=8.3"], check=True)
    subprocess.run([*install, "--no-deps", source], check=True)
    doctests = ["--quiet", "--import-mode=importlib", "--doctest-modules", "--pyargs", "cdn_core"]
    subprocess.run([inside, "-m", "pytest", *doctests], check=True, cwd=env)


def use(visitor):
    page = visitor.open().page
    expect(page.locator("[data-verdict]").first).to_be_visible()
    visitor.example("verma")
    expect(visitor.node("X4")).to_be_visible()
    visitor.menu("Lessons")
    assert page.locator("[data-lesson]").count() >= 12
    page.locator("[data-lesson]").first.click()
    expect(page.locator("#lesson").get_by_role("heading").first).to_be_visible()
    for path in ("", "rank"):
        visitor.open(path=path)
        for tab in page.locator("[data-key^='tab:']").all():
            tab.click()
            expect(tab).to_have_attribute("aria-pressed", "true")
        page.locator("[data-key^='tab:']").nth(1).click()
        expect(page.locator("canvas").first).to_be_attached()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--source", help="what to give pip, such as a git URL; default: a wheel built now")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = options.source or build(folder)
        for age, install in {"oldest": install_oldest, "newest": install_newest}.items():
            install(folder / age, options.python, source)
            scripts = folder / age / "bin"
            subprocess.run([scripts / "python", "-c", LIBRARY_ALONE], check=True, cwd=folder)
            marking = [scripts / "cdn-explorer-mark", HOMEWORK / "lesson.toml", HOMEWORK]
            assert b",right," in subprocess.run(marking, check=True, cwd=folder, capture_output=True).stdout
            with Served(command=[scripts / "cdn-explorer"], cwd=folder) as server, chromium() as browser:
                visitor = Visitor(browser, server.url)
                use(visitor)
                assert visitor.faults == []
                assert "Traceback" not in server.log, server.log
            print(f"With the {age} dependencies, the installed package serves both pages and the lessons.")


if __name__ == "__main__":
    main()
