from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bob_tui.core.markdown_code import code_block, code_span

READER = MarkdownIt()


@given(st.text("` a*\\<", min_size=1, max_size=12))
def test_a_span_reads_back_as_its_text(text):
    [span] = READER.parseInline(code_span(text))[0].children
    assert (span.type, span.content) == ("code_inline", text)


@given(st.lists(st.sampled_from(["`", "```", "~~~", " ", "a", "\n"]), max_size=10).map("".join))
def test_a_block_reads_back_as_its_text(text):
    [block] = READER.parse(code_block(text, "text"))
    assert (block.info, block.content) == ("text", text.removesuffix("\n") + "\n")
