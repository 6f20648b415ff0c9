import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.draft_queries import FoundFiles
from bob_tui.core.drafts import files, listing
from bob_tui.core.drafts import index as index_module
from bob_tui.core.drafts.files import FileFinder
from bob_tui.core.drafts.index import FileIndex


def index_of(paths):
    return FileIndex(listing.tabulate(paths))


@pytest.mark.parametrize("few", [files.FEW_PATHS, 1], ids=["in a thread", "in a process"])
async def test_ignored_files_are_left_out_and_new_ones_noticed(workspace, monkeypatch, few):
    monkeypatch.setattr(files, "FEW_PATHS", few)
    odd = os.fsdecode(b"f\xfcr.txt")
    for name in ("src/a.py", "src/a.log", "build/out", "Keys/k", ".git/HEAD", "two\nlines", odd):
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).touch()
    (workspace / "empty").mkdir()
    (workspace / "loop").symlink_to(".")
    (workspace / ".gitignore").write_bytes(b"\xef\xbb\xbfbuild/\r\n*.log\r\n")
    (workspace / ".bobignore").write_bytes(b"\xef\xbb\xbfkeys/ \r\n")
    finder = FileFinder(workspace)
    listed = ("empty/", odd, "loop", "src/", "src/a.py", ".bobignore", ".gitignore")
    assert (await finder.find("")).paths == listed
    assert await finder.find("build/out") == FoundFiles(("build/out",), is_exact=True)
    assert await finder.find("src/../Keys/k") == FoundFiles(is_exact=True)
    assert await finder.find("~nobody-here/\0" + "x" * 300) == FoundFiles()
    await finder.index()
    assert (await finder.find("")).paths == listed
    (workspace / "src/new.py").touch()
    await finder.index()
    assert (await finder.find("new")).paths == ("src/new.py",)


def test_a_list_that_was_cut_says_so(workspace, monkeypatch, capsys):
    monkeypatch.setattr(listing, "MOST_PATHS", 2)
    for name in "abc":
        (workspace / name).touch()
    listing.main(workspace, "")
    index = FileIndex(capsys.readouterr().out.partition("\n")[2])
    assert (index.find(""), index.is_partial) == (["a", "b"], True)


def test_names_come_before_paths_and_whole_words_before_scattered_letters():
    best_first = ["x/y/Main", "x/y/main.py", "x/mainly.py", "domain.py", "main/x.py", "margin.py"]
    best_first.append("m/a/i/n.py")
    assert index_of([*reversed(best_first), "nima.py"]).find("MAIN") == best_first


def test_an_accent_matches_however_it_is_encoded():
    assert index_of(["U\u0308bung.md"]).find("üb") == ["U\u0308bung.md"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.from_regex(r"[ab.]{1,3}(/[ab]{1,3}){0,2}/?", fullmatch=True), unique=True, max_size=30
    ),
    st.text("ab/", max_size=4),
)
def test_just_the_paths_with_the_letters_in_order_are_found(paths, letters):
    def spells(path):
        rest = iter(path)
        return all(letter in rest for letter in letters)

    assert sorted(index_of(paths).find(letters)) == sorted(filter(spells, paths))


@pytest.mark.parametrize("letters", ["", "file1", "file17.py", "t3/", "p2f9", "part/é", "zz"])
def test_the_matches_do_not_depend_on_where_the_index_is_cut(letters, monkeypatch):
    table = listing.tabulate(f"part{n % 7}/{'é' * (n % 3)}file{n}.py" for n in range(200))
    whole = FileIndex(table).find(letters)
    assert bool(whole) == (letters != "zz")
    for chars in (1, 100):
        monkeypatch.setattr(index_module, "_CHUNK_CHARS", chars)
        assert FileIndex(table).find(letters) == whole
