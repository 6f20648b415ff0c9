from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.library.documents import Document, Unusable, decode, parse

CLEAN = "---\nname: pdf\ndescription: Füllt forms\n---\nOne\n\nTwo\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        f"\n\n{CLEAN}\n\n".encode(),
        CLEAN.replace("---\n", "--- \t\n\n").encode(),
        CLEAN.replace("description", " description").encode(),
        CLEAN.replace("name", " name").encode(),
        CLEAN.replace("name: ", "Name :\t").replace("description: ", "DESCRIPTION:").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    fields = {"name": "pdf", "description": "Füllt forms"}
    assert parse(decode(data)) == Document("One\n\nTwo", fields)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(
            (text, text)
            for text in (
                *("Use when: a form", "Ends in:", "Fixes #12", "[file] [line]", "[file]", "no"),
                *('"Quoted" start', "`code` first", "*.pdf", "@team", "1.10", r"C:\new", "<a|b>"),
                *("!!python/object/apply:os.getcwd []", "日本語 😀", "|a|b|"),
            )
        ),
        ('"a: \\"b\\""  # why', 'a: "b"'),
        ("'it''s'", "it's"),
        ("plain # why", "plain"),
        (">-\n  folded: text\n\n  goes on", "folded: text goes on"),
        ("|\n\tkept\n\tlines", "kept lines"),
        ("first: line\n  second: line", "first: line second: line"),
        ("\n  Use when: below", "Use when: below"),
    ],
)
def test_a_description_says_what_was_meant(written, meant):
    text = f"---\ndescription: {written}\nmetadata:\n  a: b\nallowed-tools:\n- Read\n---\nBody"
    assert parse(text) == Document("Body", {"description": meant})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"---\ndescription: a\nBody", "no end"),
        (b"---\nname: a\ndescription: [open\n---\nBody", "not valid YAML at line 3"),
        (b'---\ndescription: "open\n---\nBody', "not valid YAML at line 2"),
        (b"---\n- a\n- b\n---\nBody", "lines such as description"),
        (b"---\na: " + b"[" * 3000 + b"\n---\n", "not valid YAML"),
        (b"---\na: " + b"b" * 20_000 + b"\n---\n", "over 16,000"),
        ("Grüße".encode("latin-1"), "not UTF-8"),
        (b"a\0b", "NUL"),
    ],
    ids=range(8),
)
def test_a_broken_file_gives_its_cause(data, cause):
    with pytest.raises(Unusable, match=cause):
        parse(decode(data))


def test_a_rule_at_the_top_is_text():
    assert parse("---\nJust a prompt.") == Document("---\nJust a prompt.")


def test_aliases_are_not_multiplied():
    levels = [f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 40)]
    text = "\n".join(("---", "description: a", "metadata:", "  l0: &l0 x", *levels, "---", "b"))
    assert parse(text).fields == {"description": "a"}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\n :\"'[]{}|>#&*!?-\\\t\x7f", "\na: ", "\\ud800", "\\U9", "b"])))
def test_any_front_matter_gives_well_formed_fields_or_a_cause(pieces):
    with suppress(Unusable):
        fields = parse(f"---\ndescription: {''.join(pieces)}\n---\nBody").fields
        assert all(b"\n" not in value.encode() for value in fields.values())
