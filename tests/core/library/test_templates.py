import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.errors import UsageError
from bob_tui.core.library.skills import names_in
from bob_tui.core.library.templates import fill


@pytest.mark.parametrize(
    ("template", "arguments", "prompt"),
    [
        ("$2 then $1.", "a b", "b then a."),
        ("<$1> <$2>", "\"a b\" 'c d'", "<a b> <c d>"),
        ("<$1> <$2>", "don't \"open", "<don't> <\"open>"),
        ("<$1> <$2>", '"" C:\\new', "<> <C:\\new>"),
        ("All: $ARGUMENTS", '"a b"\n  c', 'All: "a b"\n  c'),
        ("$ARGUMENTS[1]$ARGUMENTS[0]", "a b", "ba"),
        ("No place.", 'a  "b c"\nd', 'No place.\n\na  "b c"\nd'),
        ("Only $1.", "a b\nc", "Only a.\n\nb\nc"),
        ("<$1> <$2> <$ARGUMENTS>", "$2 $ARGUMENTS", "<$2> <$ARGUMENTS> <$2 $ARGUMENTS>"),
        ("<$1> <$2>", "a", "<a> <>"),
        ("$1: $50, $1.99, $100, $0, $HOME, \\$1", "a", "a: $50, $1.99, $100, $0, $HOME, $1"),
        ("$10 $ARGUMENTS", "a b c d e f g h i j", "j a b c d e f g h i j"),
    ],
)
def test_arguments_go_where_they_belong(template, arguments, prompt):
    assert fill(template, arguments) == prompt


@pytest.mark.parametrize("template", ["$0 to $1", "$1 to $2"])
def test_claude_codes_files_work_with_either_way_of_counting(template):
    assert fill(template, "a b", is_claudes=True) == "a to b"


@pytest.mark.parametrize(
    ("template", "size"), [("$ARGUMENTS " * 50_000, 10**6), ("a" * 10**6, 1_500_000)], ids="ab"
)
def test_a_prompt_that_would_be_too_large_is_refused(template, size):
    with pytest.raises(UsageError, match="2 MB"):
        fill(template, "x" * size)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["$1", "$3", "$ARGUMENTS", "\\$2", "$"])), st.integers(1, 120))
def test_no_argument_is_lost(pieces, number):
    words = [f"<{at}$1>" for at in range(number)]
    prompt = fill(" ".join(pieces), " ".join(words))
    assert all(word in prompt for word in words)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("$pdf, then ($Code-Review). $pdf again, $3d-print-", ["pdf", "code-review", "3d-print"]),
        ("$HOME $5 US$pdf \\$pdf $pdf/bin $pdf=1 ${pdf} $$pdf", []),
        ("`$a` ``$b ` c`` $d", ["d"]),
        ("```php\n$a\n```\n$b\n~~~\n$c", ["b"]),
        ("```$a``` and\n$b", ["b"]),
        ("a stray ` and $b", ["b"]),
    ],
)
def test_only_prose_names_a_skill(text, names):
    assert names_in(text) == names
