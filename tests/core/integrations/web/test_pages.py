import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bob_tui.core.integrations.web import markdown
from bob_tui.core.integrations.web.pages import main_content

URL = "https://docs.example/v2/guide/start.html"

# Laid out as Sphinx does it. trafilatura takes the section for a menu, by its id.
REFERENCE = """<!DOCTYPE html><html><head><title>Menus &mdash; Shop 2</title>
<style>p { color: red }</style></head><body>
<div class="related" role="navigation"><a href="../index.html">Index</a></div>
<div class="body" role="main"><section id="file-menu">
<h1>File menu<a class="headerlink" href="#file-menu">¶</a></h1>
<dl><dt><span>shop.</span><span>open_cart</span>(<em>path</em>)</dt>
<dd><p>Returns a <a href="../api.html#shop.Cart"><code><span>Cart</span></code></a>
   for <strong>one </strong>buyer.</p>
<div class="highlight-python"><div class="highlight"><pre><span class="linenos">1</span><span
class="k">if</span> a &lt; b:
<span class="linenos">2</span>    open_cart(<span class="s">"x"</span>)
</pre></div><button>Copy</button></div></dd></dl>
<aside class="note">Carts expire.</aside>
<ol start="3"><li>Install:<pre>pip install shop</pre></li>
<li><p>See also</p><ul><li><a href="/faq">FAQ</a></li></ul></li></ol>
<table><tr><th>Name</th><th>Type</th></tr><tr><td>size</td><td><code>int | None</code></td></tr>
</table></section></div>
<div class="sphinxsidebar">Previous topic</div><script>track()</script></body></html>"""

REFERENCE_AS_MARKDOWN = """\
# File menu

shop.open_cart(*path*)

Returns a [`Cart`](https://docs.example/v2/api.html#shop.Cart) for **one** buyer.

```python
if a < b:
    open_cart("x")
```

Carts expire.

3. Install:
   ```
   pip install shop
   ```
4. See also
   - [FAQ](https://docs.example/faq)

| Name | Type |
| --- | --- |
| size | `int \\| None` |"""

PROSE = "".join(
    f"<p>Step {n} of rounding a total is explained here at some length, since the order of tax "
    f'and discount decides the last cent, as <a href="notes/{n}">the notes</a> show.</p>'
    for n in range(6)
)


def converted(page):
    return main_content(page, URL)[1]


def unmarked(content):
    return (
        '<html><body><div class="menu"><a href="/">Home</a> <a href="/shop">Buy a mug</a></div>'
        f'<div class="post-content">{content}</div><div class="footer">Imprint</div></body></html>'
    )


def test_a_reference_page_keeps_its_code_links_and_tables():
    assert main_content(REFERENCE, URL) == ("Menus — Shop 2", REFERENCE_AS_MARKDOWN)


def test_an_article_is_found_among_unmarked_menus():
    text = converted(unmarked(PROSE + "<pre><code>if a:\n    round(a)</code></pre>"))
    assert "[the notes](https://docs.example/v2/guide/notes/5)" in text
    assert "```\nif a:\n    round(a)\n```" in text
    assert "Buy a mug" not in text
    assert "Imprint" not in text


def test_code_is_never_lost_to_that_search():
    text = converted(unmarked(PROSE + '<div class="share-sidebar"><pre>share(cart)</pre></div>'))
    assert "```\nshare(cart)\n```" in text


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<ul><li><a href='a/'>a/</a></ul>", "- [a/](https://docs.example/v2/guide/a/)"),
        ("<base href='/v3/'><a href='b (1)'>b</a>", "[b](https://docs.example/v3/b%20%281%29)"),
        ("<a href='javascript:go()'>Go</a> <a href='http://['>on</a>", "Go on"),
        ("<a href='/c'><h3>Card</h3><p>text</p></a>", "[### Card text](https://docs.example/c)"),
        ("<code><a href='/t'>T</a></code>", "[`T`](https://docs.example/t)"),
        (
            "<img src='/i.png' alt='Flow'><img src='/dot.gif'>",
            "![Flow](https://docs.example/i.png)",
        ),
        ("<pre><div>a<br></div><div> b</div><div>c</div></pre>", "```\na\n b\nc\n```"),
        ("<table><td><pre class=lineno>1</pre><td><pre>a\n b</pre></table>", "```\na\n b\n```"),
        ("<div class='code linenos'><pre>a = 1</pre></div>", "```\na = 1\n```"),
        ("<blockquote><p>a<p>b<br>c</blockquote>", "> a\n>\n> b\n> c"),
        ("<main></main><header>Logo</header><p>Outside</p>", "Outside"),
        ("<div id=content>All that matters</div>Ad", "All that matters"),
        ("<p>a<!-- note -->b</p></body></html><p>c", "ab\n\nc"),
        ("<div id=root></div><script>start()</script>", ""),
        ("", ""),
    ],
)
def test_small_pages(page, expected):
    assert converted(page) == expected


@pytest.mark.parametrize("tag", ["<font>", "<ul>", "<div>", "<blockquote>"])
def test_a_page_that_nests_too_deep_says_so(tag):
    assert converted(f"<main>{tag * 250}End").endswith("End")
    assert converted(f"<main>{tag * 300}End").endswith("nest over 256 deep.]")


def test_links_cannot_blow_a_page_up(monkeypatch):
    monkeypatch.setattr(markdown, "LINK_CHARS", 10_000)
    text = converted(f"<base href='/{'a' * 5000}/'>" + "<a href=x>y</a>" * 100)
    assert (text.count("]("), text.count("y")) == (2, 100)


def test_nor_can_indentation():
    assert converted("<main>" + "<blockquote>" * 100 + "a") == "> " * 8 + "a"


@given(st.text("ab`~ \t\n<>&*#", min_size=1).map(lambda code: f"x{code}y"))
def test_code_comes_back_as_it_was(code):
    (block,) = MarkdownIt().parse(converted(f"<main><pre>{html.escape(code)}</pre></main>"))
    assert (block.type, block.content) == ("fence", code + "\n")


TAGS = ["p", "ul", "ol", "li", "table", "tr", "td", "pre", "code", "b", "h2", "a", "div", "dl"]


@given(st.lists(st.sampled_from([f"<{end}{tag}>" for tag in TAGS for end in ("", "/")])))
def test_no_word_is_lost_in_any_tag_soup(tags):
    text = converted("<main>" + "".join(f"{tag}w{n}w" for n, tag in enumerate(tags)))
    assert [n for n in range(len(tags)) if f"w{n}w" not in text] == []
