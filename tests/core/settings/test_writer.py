import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.writer import edit_config

MODELS = ("models",)
NEW = {"endpoint": "http://localhost:1", "model": "new"}
TABLES = """\
# My settings

# at home
[[models]]
name = "A"  # the first
endpoint = "http://localhost:1"
model = "a"
[models.headers]
"X-A]=" = '# ]'

# at work
[[ models ]]
  NAME = ' b '
  endpoint = "http://localhost:1"
  model = "b"
  system_prompt = '''
[terminal]
x = ''''

# careful
[Terminal]
allow_commands = [
  "ls",  # safe
  "pwd",
]
# shell = "zsh"

# added later
[[models]]
name = "C"
endpoint = "http://localhost:1"
model = "c"
"""
INLINE = """\
terminal.shell = "sh"  # the shell
proxy = { url = "http://localhost:2" }
models = [
  # the list
  { name = "A", endpoint = "http://localhost:1", model = "a", headers.X = "y" },
  { name = "B", endpoint = "http://localhost:1", model = "b" }
]
terminal . "confirm-commands" = true
systemPrompts = []"""


@pytest.fixture
def file(home):
    return home / "bob/config.toml"


def edited(file, text, change):
    file.write_bytes(text.encode())
    with edit_config(file) as edit:
        change(edit)
    return file.read_bytes().decode()


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda e: e.set(["active_model"], "C"), "# at home", 'activeModel = "C"\n\n# at home'),
        (lambda e: e.put_entry(MODELS, "a", {"name": "Z"}), '"A"  #', '"Z"  #'),
        (
            lambda e: e.put_entry(MODELS, "A", {"max_tool_rounds": 3}),
            'model = "a"\n',
            'model = "a"\nmaxToolRounds = 3\n',
        ),
        (
            lambda e: e.put_entry(MODELS, "B", {"input_price": 0.5}),
            "x = ''''\n",
            "x = ''''\n  inputPrice = 0.5\n",
        ),
        (lambda e: e.set(["terminal", "allow_commands"], ["ls", "id"]), '"pwd"', '"id"'),
        (
            lambda e: e.set(["terminal", "confirm_commands"], False),
            "]\n# shell",
            "]\nconfirmCommands = false\n# shell",
        ),
        (
            lambda e: e.set(["proxy", "auto_fallback"], True),
            'model = "c"\n',
            'model = "c"\n\n[proxy]\nautoFallback = true\n',
        ),
        (
            lambda e: e.put_entry(MODELS, "D", NEW),
            'model = "c"\n',
            'model = "c"\n\n[[models]]\nname = "D"\nendpoint = "http://localhost:1"\n'
            'model = "new"\n',
        ),
        (
            lambda e: e.remove_entry(MODELS, "B"),
            TABLES[TABLES.index("[[ models ]]") : TABLES.index("\n# careful")],
            "",
        ),
    ],
)
def test_a_change_touches_nothing_else(file, saved, change, old, new):
    assert edited(file, saved(TABLES), change) == saved(TABLES.replace(old, new))


def test_dotted_keys_and_inline_lists_stay_so(file):
    def change(edit):
        edit.set(["terminal", "confirm_commands"], False)
        edit.set(["terminal", "deny_commands"], ["rm"])
        edit.set(["terminal", "shell"], "zsh")

    expected = INLINE.replace("true\n", 'false\nterminal.denyCommands = ["rm"]\n')
    assert edited(file, INLINE, change) == expected.replace('"sh"', '"zsh"') + "\n"
    assert '  {name = "D", ' in edited(file, INLINE, lambda e: e.put_entry(MODELS, "D", NEW))


def test_a_new_entry_goes_above_the_next_tables_comment_and_can_be_taken_back(file):
    before = TABLES[: TABLES.index("\n# added later")]
    after = edited(file, before, lambda edit: edit.put_entry(MODELS, "D", NEW))
    assert after.index('"D"') < after.index("# careful\n[Terminal]")
    assert edited(file, after, lambda edit: edit.remove_entry(MODELS, "D")) == before


def test_a_new_file_is_private_and_no_change_writes_nothing(home):
    file = home / "new/folder/config.toml"
    with edit_config(file) as edit:
        edit.set(["terminal", "shell"], None)
    assert list(file.parent.iterdir()) == []
    with edit_config(file) as edit:
        edit.set(["terminal", "shell"], "sh")
    assert file.read_text() == '[terminal]\nshell = "sh"\n'
    assert [stat.S_IMODE(p.stat().st_mode) for p in (file, file.parent)] == [0o600, 0o700]


def test_a_link_stays_a_link_and_the_file_keeps_its_mode(file, home):
    (home / "dotfile").touch(0o640)
    file.symlink_to(home / "dotfile")
    edited(file, "", lambda edit: edit.set(["active_model"], "A"))
    assert (file.is_symlink(), stat.S_IMODE(file.stat().st_mode)) == (True, 0o640)
    assert (home / "dotfile").read_text() == 'activeModel = "A"\n'


@pytest.mark.parametrize(
    ("text", "mode", "value", "words"),
    [
        (TABLES, 0o444, 3, "it is read-only"),
        (TABLES, 0o644, 900, "should be from 1 to 200"),
        ("a = = 1", 0o644, 3, "not valid TOML"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(file, text, mode, value, words):
    file.write_text(text)
    file.chmod(mode)
    with pytest.raises(UsageError, match=words), edit_config(file) as edit:
        edit.put_entry(MODELS, "A", {"max_tool_rounds": value})
    assert (file.read_text(), list(file.parent.iterdir())) == (text, [file])


def test_changes_from_several_threads_all_count(file):
    def add(name):
        with edit_config(file) as edit:
            edit.put_entry(MODELS, name, NEW)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, "ABCDEFGH"))
    assert len(load_settings(file)[0].models) == 8


TEXT = st.text("a \"'\\\n\r\t#[]{}=,\x1b\x00\x7fé😀", max_size=8).map("<{}>".format)
WORDS = st.lists(st.sampled_from(["ls", "pwd"]) | TEXT, max_size=4)
HEADERS = st.dictionaries(st.sampled_from(["X", "X-A]=", "a.b"]), st.sampled_from('y"#'))
NAMES = st.sampled_from("ABCD")
STEPS = st.one_of(
    st.tuples(st.just(("active_model",)), st.none() | TEXT),
    st.tuples(st.just(("terminal", "shell")), st.none() | TEXT),
    st.tuples(st.just(("terminal", "allow_commands")), st.none() | WORDS),
    st.tuples(st.just(("terminal", "confirm_commands")), st.none() | st.booleans()),
    st.tuples(st.just(("proxy", "url")), st.none()),
    st.tuples(st.just(("proxy", "check_timeout_ms")), st.none() | st.integers(1, 9)),
    st.tuples(NAMES, st.none()),
    st.tuples(NAMES, st.fixed_dictionaries({"system_prompt": st.none() | TEXT})),
    st.tuples(NAMES, st.fixed_dictionaries({"headers": st.none() | HEADERS})),
)


def take(step, edit, expected, defaults):
    """The same step in the file and in a dump of the settings."""
    where, value = step
    if isinstance(where, tuple):
        edit.set(where, value)
        for name in where[:-1]:
            expected, defaults = expected[name], defaults[name]
        expected[where[-1]] = defaults[where[-1]] if value is None else value
        return
    models = expected["models"]
    entry = next((model for model in models if model["name"].upper() == where), None)
    if value is None:
        edit.remove_entry(MODELS, where)
        expected["models"] = [model for model in models if model is not entry]
        return
    edit.put_entry(MODELS, where, NEW | value)
    if entry is None:
        models.append(entry := defaults["models"][0] | {"name": where})
    entry |= NEW | {k: defaults["models"][0][k] if v is None else v for k, v in value.items()}


@given(st.sampled_from([TABLES, INLINE, "", "# only a comment"]), st.lists(STEPS, max_size=8))
def test_any_changes_give_their_values_and_keep_every_comment_line(file, text, steps):
    file.write_text('[[models]]\nname = "x"\nendpoint = "x"\nmodel = "x"')
    defaults = load_settings(file)[0].model_dump()
    file.write_text(text)
    expected = load_settings(file)[0].model_dump()
    for step in steps:
        with edit_config(file) as edit:
            take(step, edit, expected, defaults)

    settings, warnings = load_settings(file)
    assert (settings.model_dump(), warnings) == (expected, [])
    comments = re.compile(r"^# \w[\w =\"]+$", re.MULTILINE)
    after = file.read_text()
    assert [c for c in comments.findall(after) if c in text] == comments.findall(text)
