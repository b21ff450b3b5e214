"""Marking a simulated class's homework, by the command and in the page.

``python -m benchmarks.homework`` needs Chromium, as the browser tests do.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import psutil
from playwright.sync_api import expect

from cdn_core.formats.link import to_link
from cdn_core.formats.model_file import parse_document
from explorer.lessons.homework_file import HandedStep, Homework, homework_text
from explorer.lessons.lesson_file import parse_lesson
from tests.browser.driver import Visitor, chromium
from tests.browser.serving import Served

LESSON = Path(__file__).parents[1] / "tests" / "formats" / "homework1" / "lesson.toml"


def write_class(folder, students):
    """Each student answers three questions at random, and draws a random DAG, placed as no other is."""
    lesson, rng = parse_lesson(LESSON.read_text(encoding="utf-8")), random.Random(0)
    keys = [step.key for step in lesson.steps]
    for number in range(students):
        names = rng.sample(["Burglary", "Alarm", "Quake"], 3)
        edges = [f"{tail} -> {head}" for tail, head in combinations(names, 2) if rng.random() < 0.6]
        document = parse_document(f"dag {{ {'; '.join(names + edges)} }}")
        positions = {name: (x + rng.random(), y) for name, (x, y) in document.positions.items()}
        steps = (
            HandedStep(key=keys[0], answer=rng.choice(["yes", "no"])),
            HandedStep(key=keys[2], answer=rng.choice("1223")),
            HandedStep(key=keys[3], ticked=tuple(name for name in "AC" if rng.random() < 0.5)),
            HandedStep(key=keys[4], drawing=to_link(replace(document, kind="admg", positions=positions))),
        )
        homework = Homework(name=f"Student {number}", lesson=lesson.title, steps=steps)
        (folder / homework.file_name).write_text(homework_text(homework))


def command_seconds(folder):
    """Processor time of the whole command, with its imports."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "explorer.lessons.mark_command", LESSON, folder]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def page_seconds(browser, served, folder):
    """The server's processor time, and the wait, from picking the files until the results show."""
    files, server = list(folder.iterdir()), psutil.Process(served.process.pid)
    visitor = Visitor(browser, served.url).open(fragment="homework=mark")
    visitor.control("homework-files").wait_for(state="attached")
    before, start = sum(server.cpu_times()[:2]), time.perf_counter()
    visitor.control("homework-files").set_input_files([LESSON, *files])
    expect(visitor.page.locator("[data-summary]")).to_contain_text(f"{len(files)} marked")
    seconds = sum(server.cpu_times()[:2]) - before, time.perf_counter() - start
    visitor.context.close()
    return seconds


def main():
    print("| Files | Command, processor s | Page, server's processor s | Page, wait s |\n|---|---|---|---|")
    with chromium() as browser, Served() as served:
        for students in 100, 500:
            with tempfile.TemporaryDirectory() as name:
                write_class(folder := Path(name), students)
                seconds = command_seconds(folder), *page_seconds(browser, served, folder)
            print(f"| {students} |", *(f"{each:.1f} |" for each in seconds))


if __name__ == "__main__":
    main()
