import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bob_tui.core.integrations.backlog.azure import literal
from bob_tui.core.integrations.backlog.drafts import BODY_CHARS, body_of
from bob_tui.core.integrations.backlog.items import Refused
from bob_tui.core.integrations.backlog.markup import footer, split_footer, text_of

PIECES = (
    *("<b>", "</b>", "<div", "<!--", "-->", "<?", "<", ">", "<img src=x onerror=y>", "&lt;", "&"),
    *(
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "\n",
        "\n\n",
        "\r",
        "\r\n",
        " ",
        "    ",
        "\t",
        "- ",
        "> ",
        "|",
    ),
    *("/close", "/LABEL ~a", "/", "a", "1", "\x01", "\x00", "\u2028", "\ufeff", "\xa0", "'", '"'),
    *("[a](javascript:x)", "![a](http://a.test)", "[a](<b>)", "<!-- bob-item 0f -->", "\n-|-\n"),
)
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def kinds_in(markdown):
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    return [token.type for block in blocks for token in block.children or [block]]


@given(texts, st.sampled_from(["github", "gitlab"]))
def test_the_footer_is_the_only_html_and_is_read_back(text, host):
    body = body_of(text, host)
    sent = body + footer("abc123", 7)
    assert [kind for kind in kinds_in(sent) if kind.startswith("html")] == ["html_block"]
    assert split_footer(sent) == (body.strip(), "abc123", 7)


@given(texts)
def test_no_line_is_a_quick_action(text):
    sent = body_of(text, "gitlab").replace("\r", "").strip()
    assert not re.search(r"(?im)^/(close|label)(\s|$)", sent)


@given(texts)
def test_azure_gets_only_the_tags_of_markdown(text):
    class Check(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("b", "div", "img")
            assert {name for name, _ in attributes} <= {"href", "title", "class", "start", "style"}
            assert not dict(attributes).get("href", "").startswith("javascript")

    Check().feed(html := body_of(text, "azureDevOps"))
    assert "<!--" not in html


@given(texts)
def test_a_wiql_literal_ends_where_it_should(text):
    inner = re.fullmatch(r"'((?:[^']|'')*)'", literal(text))[1]
    assert inner.replace("''", "'") == text


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("List<T> and `Set<T>`", "List&lt;T> and `Set<T>`"),
        ("```html\n<p>\n```", "```html\n<p>\n```"),
        ("a < b, <https://a.test> and \\<b>", "a < b, <https://a.test> and &lt;b>"),
        ("`a\n<div>\n`", "`a\n&lt;div>\n`"),
        ("<b>\n```", "&lt;b>\n```\n```"),
        ("````\nopen", "````\nopen\n````"),
        ("\ufeff one\r\ntwo \n", "one\ntwo"),
    ],
)
def test_markdown_changes_no_more_than_it_must(text, sent):
    assert body_of(text, "github") == sent
    assert body_of(sent, "github") == sent


def test_a_text_that_escaping_makes_too_long_is_refused():
    with pytest.raises(Refused, match="over the limit of 65,000 characters"):
        body_of("<b> " * (BODY_CHARS // 4), "github")


def test_html_is_read_as_text():
    html = '<div>One &amp; <a href="http://a.test">two</a><br>three</div><ul><li>four</li></ul>'
    assert text_of(html) == "One & two (http://a.test)\nthree\n\n- four"


@given(texts)
@example("<![x" * 2)
@example("<a " * 100_000)
def test_any_html_can_be_read(html):
    assert text_of(f"<p>Start</p>{html}").startswith("Start")
