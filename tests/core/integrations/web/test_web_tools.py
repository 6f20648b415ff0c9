"""Through a session with the scripted model."""

import asyncio
import socket
import subprocess
import sys

import pytest

from bob_tui.core import commands, events
from tests.support.model import call, says
from tests.support.waiting import LIMIT_SECONDS, until
from tests.support.web_site import WEB_ON, answer, as_json, redirect

DOCS, REJECTED = "http://docs.example/", "The call was rejected"


@pytest.fixture(autouse=True)
def web_on(configure):
    configure(WEB_ON)


async def asked(bob, url):
    bob.model.script(says(call("fetch_webpage", url=url)), says("Done."))
    await bob.submit()
    return await bob.approval()


async def test_the_tools_are_offered_only_when_enabled_and_then_in_every_mode(bob, configure):
    await bob.start(mode="ask")
    assert "1 to 400 characters" in await bob.use("web_search", query=" ")
    assert {"web_search", "fetch_webpage"} <= set(bob.model.offered())
    configure()
    await bob.start()
    assert "turned fetch_webpage off" in await bob.use("fetch_webpage", url=DOCS)
    assert not {"web_search", "fetch_webpage"} & set(bob.model.offered())


async def test_a_host_asks_once_a_task(bob, public):
    public.pages["/"] = answer("<title>Shop</title><main><a href='/faq'>FAQ</a></main>")
    told = await bob.use("fetch_webpage", "once", url=DOCS)
    assert told.endswith(f"URL: {DOCS}\nTitle: Shop\n\n[FAQ]({DOCS}faq)")
    assert "HTTP 404" in await bob.use("fetch_webpage", url="http://DOCS.example:80/faq")
    assert REJECTED in await bob.use("fetch_webpage", "reject", url="http://docs.example:81/")
    assert len(public.seen) == 2


async def test_a_rejected_host_is_not_even_looked_up(bob, names):
    approval = await asked(bob, "http://secret.docs.test/?a=b")
    assert (approval.subject, approval.sent) == ("secret.docs.test", "http://secret.docs.test/?a=b")
    bob.send(commands.ResolveApproval(approval.id, "reject", "Use the manual."))
    await bob.finish()
    assert "Use the manual." in bob.model.sent("tool")[-1]
    assert "secret.docs.test" not in names.asked


async def test_a_redirect_to_another_host_asks_again(bob, public):
    public.pages["/old"] = redirect("http://other.example/")
    first = await asked(bob, f"{DOCS}old")
    bob.send(commands.ResolveApproval(first.id, "once"))
    approval = await bob.approval()
    assert (approval.subject, approval.reason) == ("other.example", "docs.example redirects here.")
    assert len(public.seen) == 1
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert bob.model.sent("tool")[-1].endswith("URL: http://other.example/\n\nHome")


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "2130706433", "wiki.test"])
async def test_a_private_address_asks_even_with_auto_approve(bob, public, site, name):
    public.pages["/"] = redirect(f"http://{name}:{site.server_port}/")
    await bob.start(trust=True, auto_approve=True)
    approval = await asked(bob, DOCS)
    assert approval.choices == ("once", "reject")
    assert "loopback" in approval.reason
    bob.send(commands.ResolveApproval(approval.id, "reject"))
    await bob.finish()
    assert site.seen == []
    assert (await bob.use("fetch_webpage", "once", url=DOCS)).endswith("Home")
    assert (await bob.use("fetch_webpage", url=DOCS)).endswith("Home")


async def test_the_group_covers_public_hosts_alone(bob, public, site):
    await bob.use("fetch_webpage", "group", url=DOCS)
    assert (await bob.use("fetch_webpage", url="http://other.example")).endswith("Home")
    assert REJECTED in await bob.use("fetch_webpage", "reject", url=site.url)


async def test_a_name_asks_again_when_it_leads_elsewhere(bob, site, names, monkeypatch):
    url = f"http://wiki.test:{site.server_port}/"
    assert (await bob.use("fetch_webpage", "once", "once", url=url)).endswith("Home")
    moved = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.2", 0))]
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda h, *a, **k: moved if h == "wiki.test" else names(h, *a, **k)
    )
    assert REJECTED in await bob.use("fetch_webpage", "reject", url=url)


async def test_a_long_page_is_read_in_parts(bob, public, configure):
    configure(f"{WEB_ON}fetchMaxChars = 6")
    public.pages["/"] = answer("0123456789", kind="text/plain")
    assert (await bob.use("fetch_webpage", "once", url=DOCS)).endswith(
        "\n\n012345\n\n[Cut by webSearch.fetchMaxChars, at 6 of 10 characters. "
        "For more, pass offset=6.]"
    )
    assert (await bob.use("fetch_webpage", url=DOCS, offset=6)).endswith("\n\n6789")
    assert "has 10 characters" in await bob.use("fetch_webpage", url=DOCS, offset=10)


async def test_results_fit_a_small_window(bob, public, site, configure):
    configure(f'contextWindow = 12000\n{WEB_ON}provider = "jina"\napiKey = "jina-key-0123456789"')
    hits = [{"title": f"T{n}", "url": f"{DOCS}{n}", "content": f"{n}" * 9000} for n in range(5)]
    site.pages["/search"], public.pages["/"] = as_json({"data": hits}), answer("a" * 99_000)
    found = await bob.use("web_search", query="totals")
    assert len(found) <= 12000
    assert all(f"T{n}\n{DOCS}{n}\n\n{f'{n}' * 2000}" in found for n in range(5))
    await bob.start()
    page = await bob.use("fetch_webpage", "once", url=DOCS)
    assert len(page) <= 12000
    assert "Cut by the limit of one result" in page


async def test_a_key_is_not_sent_to_the_web(bob, site, configure):
    configure(f'{WEB_ON}apiKey = "jina-key-0123456789"')
    assert "was not sent" in await bob.use("web_search", query="what is jina-key-0123456789")
    assert "was not sent" in await bob.use("fetch_webpage", url=f"{site.url}/jina-key-0123456789")
    assert site.seen == []


async def test_an_interrupt_ends_a_fetch(bob, public):
    public.pages["/"] = answer([b"a start", public.hold])
    approval = await asked(bob, DOCS)
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await until(lambda: public.seen)
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    assert bob.all(events.ToolFinished)[-1].entry.summary == "interrupted"


async def test_bob_run_rejects_what_would_ask(model, public, site, workspace):
    async def run(*flags):
        fetches = (call("fetch_webpage", url=url) for url in (DOCS, site.url))
        model.script(says(*fetches), says("Done."))
        # The program must not ask a real name server either.
        start = (
            "import pytest; from tests.core.network.servers import Names; "
            "Names(pytest.MonkeyPatch()); from bob_tui.cli.main import main; main()"
        )
        argv = [sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path}; {start}"]
        options = {"capture_output": True, "text": True, "timeout": LIMIT_SECONDS, "input": ""}
        done = await asyncio.to_thread(
            subprocess.run, [*argv, "run", *flags, "go"], cwd=workspace, **options
        )
        assert (done.stdout, "Warning" in done.stderr) == ("Done.\n", False)
        return ["No one is here" in told for told in model.sent("tool")]

    public.pages["/"] = answer("<p>Home")
    assert await run() == [True, True]
    assert await run("--trust", "--auto-approve") == [False, True]
    assert (len(public.seen), site.seen) == (1, [])
