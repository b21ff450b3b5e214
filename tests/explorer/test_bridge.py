from dataclasses import replace

from explorer.shell.bridge import Storage
from explorer.shell.uploads import KeptFile
from explorer.shell.visit import Visit


def connected():
    visit, sent = Visit(), []
    return visit, Storage(visit, sent.append), sent


def test_only_the_values_that_this_tab_changes_are_written():
    visit, storage, sent = connected()
    with visit.handling():
        storage.take_values({"stored": {"a": 1, "b": [2], "c": 3, "d": 4}})
    with visit.handling():
        storage.take_values({"stored": {"d": None}})
        visit.stored["a"] = 0
        del visit.stored["b"]
    assert [(command["name"], command["value"]) for command in sent] == [("a", 0), ("b", None)]
    assert visit.stored == {"a": 0, "c": 3}


def test_a_file_travels_once_and_returns_whole():
    visit, _, sent = connected()
    file = KeptFile("all.bin", bytes(range(256)) * 9, {"header": True})
    for version in file, replace(file, details={}):
        with visit.handling():
            visit.files["table"] = version
    assert ["content" in command for command in sent] == [True, False]

    later, storage, echoed = connected()
    with later.handling():
        storage.take_file(sent[0])
    assert (later.files, echoed) == ({"table": file}, [])
    with later.handling():
        later.files.clear()
    assert echoed == [{"do": "forget_file", "slot": "table"}]
