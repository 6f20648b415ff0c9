import pytest

from bob_tui.core.workspace.fragments import NoFit, fitted
from bob_tui.core.workspace.syntax import syntax_error

FILE = '''\
"""A queue."""

LIMIT = 3  # a comment


class Queue:
    def put(self, item):
        self.items.append(item)

    @property
    def size(self):
        return 0


print(Queue())
'''
CLEAR = "    def clear(self):\n        self.items = []\n"


@pytest.mark.parametrize(
    ("fragment", "old", "new"),
    [
        ("@property\ndef size(self):\n    return 1\n", "return 0", "return 1"),
        (CLEAR, "return 0\n", f"return 0\n\n{CLEAR}"),
        (f"class Queue:\n    ...\n{CLEAR}", "return 0\n", f"return 0\n\n{CLEAR}"),
        ("LIMIT = 4\n", "3  # a comment", "4"),
        ("import os\nLIMIT = 3\n", '"""\n', '"""\nimport os\n'),
        (
            "def a():\n    return 1\ndef b():\n    return 2\n",
            "return 0\n",
            "return 0\n\n\ndef a():\n    return 1\n\n\ndef b():\n    return 2\n",
        ),
    ],
)
def test_a_definition_takes_its_place_and_the_rest_stays(fragment, old, new):
    assert fitted(FILE, fragment) == FILE.replace(old, new)


@pytest.mark.parametrize("fragment", ["print(1)\n", "def put(self, item): ...\n", "def broken(\n"])
def test_what_has_no_certain_place_is_refused(fragment):
    with pytest.raises(NoFit):
        fitted(FILE, fragment)


@pytest.mark.parametrize(
    ("path", "sound", "broken"),
    [("a.py", "x = 1\n", "\nreturn\n"), ("a.json", "{}", "{\n,}"), ("a.toml", "a = 1", "\na = ?")],
)
def test_a_syntax_error_is_found_with_its_line(path, sound, broken):
    assert syntax_error(path, sound) == syntax_error("a.txt", broken) == ""
    assert "line 2" in syntax_error(path, broken)
