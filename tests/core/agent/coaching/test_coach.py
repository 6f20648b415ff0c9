import pytest

from bob_tui.core import commands
from tests.support.model import call, says

PRICING = """\
def total(price, discount):
    return price + discount


def tax(net):
    return net / 5
"""
FIXED = PRICING.replace("+", "-")
REQUEST = "The discount raises the total. Fix it."
FEW = ["read_file", "search_files", "edit_file", "run_command", "more_tools"]


def block(path, text):
    return f"{path}\n```\n{text}```\n"


@pytest.fixture(autouse=True)
def pricing(workspace, configure):
    configure("contextWindow = 8192\n")
    (workspace / "shop").mkdir()
    (workspace / "shop/pricing.py").write_text(PRICING)
    (workspace / "mail.py").write_text("SENDER = 'postmaster'\n")
    return workspace / "shop/pricing.py"


async def first_request(bob, model, text=REQUEST):
    model.script(says("Done."))
    await bob.turn(text=text)
    return model.sent("user")[0]


async def test_the_request_comes_with_the_list_of_files_and_the_likely_one(bob, model):
    sent = await first_request(bob, model)
    assert "mail.py, shop/pricing.py" in sent
    assert PRICING in sent and "postmaster" not in sent
    assert model.offered() == FEW


async def test_a_file_that_the_model_has_is_not_sent_again(bob, model):
    await first_request(bob, model)
    await first_request(bob, model, "Is the discount taxed?")
    assert model.sent("user")[-1] == "Is the discount taxed?"


async def test_secret_hidden_ignored_and_linked_files_are_left_out(bob, model, workspace, home):
    for name in (".env", "private.py", "built.py", "../outside.py"):
        (workspace / name).write_text("total discount raises = 'unseen'\n")
    (workspace / "link.py").symlink_to(home / "outside.py")
    (workspace / ".bobignore").write_text("private.py\n")
    (workspace / ".gitignore").write_text("built.py\n")
    sent = await first_request(bob, model)
    assert PRICING in sent
    assert not any(word in sent for word in ("unseen", ".env", "private.py", "built", "link.py"))


@pytest.mark.parametrize(
    "more", ["[workspace]\nconfirmReads = true", '[tools]\ndisabledTools = ["read_file"]']
)
async def test_nothing_is_read_ahead_where_reading_is_not_free(bob, model, configure, more):
    configure(f"contextWindow = 8192\n{more}")
    assert await first_request(bob, model) == REQUEST


@pytest.mark.parametrize(
    ("settings", "is_coached"),
    [
        ("", False),
        ("contextWindow = 32000", False),
        ("contextWindow = 16384", True),
        ('contextWindow = 8192\ncoaching = "off"', False),
        ('coaching = "on"', True),
    ],
)
async def test_coaching_goes_by_the_window_unless_set(
    bob, model, configure, pricing, settings, is_coached
):
    configure(settings)
    model.script(says(block("shop/pricing.py", FIXED)), says("Done."))
    await bob.turn(*["once"] * is_coached, text=REQUEST)
    assert pricing.read_text() == (FIXED if is_coached else PRICING)
    assert (model.sent("user", 0) != [REQUEST]) == is_coached
    assert ("more_tools" in model.offered(), "git_read" in model.offered()) == (
        is_coached,
        not is_coached,
    )


async def test_coaching_begins_once_an_answer_has_revealed_the_window(
    bob, model, configure, pricing
):
    configure()
    model.pages["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": 8192}]}
    model.script(says("I will look."), says(block("shop/pricing.py", FIXED)), says("Done."))
    await bob.turn("once", text=REQUEST)
    assert pricing.read_text() == FIXED


async def test_the_other_tools_come_when_called_for_or_named(bob, model):
    await first_request(bob, model, "Use git_read.")
    assert set(model.offered()) == {*FEW, "git_read"}
    await bob.use("more_tools")
    assert {"delete_file", "spawn_subagent", "memory_write"} < set(model.offered())
    assert "mail.py" in await bob.use("list_directory")


async def test_a_block_is_an_edit_that_asks_and_is_reported(bob, model, pricing):
    model.script(says(block("path/to/pricing.py", FIXED)), says("Done."))
    await bob.submit(REQUEST)
    approval = await bob.approval()
    assert (approval.subject, pricing.read_text()) == ("shop/pricing.py", PRICING)
    bob.send(commands.ResolveApproval(approval.id, "once"))
    assert (await bob.finish()).ending == "completed"
    assert pricing.read_text() == FIXED
    assert "Edited shop/pricing.py (+1 -1 lines)." in model.sent("user")[-1]


async def test_a_rejected_block_is_not_written_and_earns_no_nudge(bob, model, pricing):
    model.script(says(block("shop/pricing.py", FIXED)), says("I will leave it."))
    assert (await bob.turn("reject", text=REQUEST)).ending == "completed"
    assert pricing.read_text() == PRICING
    assert "rejected" in model.sent("user")[-1] and "Done" not in model.sent("user")[-1]


async def test_a_chat_with_saved_blocks_can_be_resumed_and_summarised(bob, model):
    model.script(says(block("shop/pricing.py", FIXED)), says("Done."), says("- The sign is fixed."))
    await bob.turn("once", text=REQUEST)
    await bob.start(resume="latest")
    bob.send(commands.Compact(""))
    await bob.finish()
    assert "The sign is fixed" in await first_request(bob, model, "What is left?")


async def test_a_block_is_saved_before_the_calls_that_follow_it(bob, model):
    answer = says(block("notes.txt", "fresh\n"), call("read_file", path="notes.txt"))
    model.script(answer, says("Done."))
    await bob.turn("once", text="Start a file of notes.")
    assert model.sent("tool") == ["[Created notes.txt (+1 -0 lines).]\n\nfresh\n"]


async def test_a_file_that_the_model_has_not_seen_is_shown_and_not_replaced(bob, model, workspace):
    model.script(says(block("mail.py", "SENDER = 'x'\n")), says("Done."))
    await bob.turn(text=REQUEST)
    assert "postmaster" in (workspace / "mail.py").read_text()
    assert "postmaster" in model.sent("user")[-1]


async def test_a_part_of_a_python_file_is_fitted_in(bob, model, pricing):
    model.script(says(block("Like so:", FIXED.partition("\n\n")[0] + "\n")), says("Done."))
    await bob.turn("once", text=REQUEST)
    assert pricing.read_text() == FIXED


async def test_a_part_of_another_file_is_sent_back(bob, model, workspace):
    (workspace / "app.ini").write_text(whole := "[app]\nport = 1\nhost = a\nuser = b\n")
    model.script(says(block("app.ini", "port = 2\n")), says("Done."))
    await bob.turn(text="Set the port to 2.")
    assert (workspace / "app.ini").read_text() == whole
    assert "lacks parts" in model.sent("user")[-1]


@pytest.mark.parametrize(
    ("mode", "text"), [("agent", "Why does the discount raise the total?"), ("ask", REQUEST)]
)
async def test_a_question_or_a_reading_mode_saves_nothing(bob, model, pricing, mode, text):
    await bob.start(mode=mode)
    model.script(says(block("shop/pricing.py", FIXED)))
    assert (await bob.turn(text=text)).ending == "completed"
    assert pricing.read_text() == PRICING


async def test_words_without_a_change_are_nudged_once_a_turn(bob, model):
    for _ in range(2):
        model.script(says("I will change the sign."), says("I will change the sign."))
        assert (await bob.turn(text=REQUEST)).ending == "completed"
        assert model.sent("user")[-1].startswith(f"{REQUEST}\n\n[No file has changed")
    assert len(model.requests) == 4


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("long.py", "def {}(x):\n    return x + 1\n"),
        ("long.js", "function {}(x) {{\n  x + 1;\n}}\n"),
    ],
)
async def test_of_a_long_file_one_part_is_shown_and_replaced(bob, model, workspace, name, shape):
    parts = [shape.format(f"step{n}" if n != 200 else "shrink") for n in range(400)]
    (workspace / name).write_text(whole := "\n".join(parts))
    changed = parts[200].replace("+", "-")
    model.script(says(block(name, changed)), says("Done."))
    await bob.turn("once", text="Make shrink subtract.")
    assert parts[200] in model.sent("user")[0] and "step1" not in model.sent("user")[0]
    assert (workspace / name).read_text() == whole.replace(parts[200], changed)


async def test_a_function_that_was_not_shown_is_not_replaced(bob, model, workspace):
    parts = [
        f"def {name}(x):\n    return x\n" for name in ("shrink", *(f"f{n}" for n in range(400)))
    ]
    (workspace / "long.py").write_text(whole := "\n".join(parts))
    model.script(says(block("long.py", "def f7(x):\n    return 0\n")), says("Done."))
    await bob.turn(text="Make shrink subtract.")
    assert (workspace / "long.py").read_text() == whole


async def test_an_answer_that_goes_in_circles_is_cut_and_its_blocks_count(bob, model, workspace):
    rows = "0, 0, 0\n" * 400
    answer = says(block("zeros.csv", rows), "That is all there is to it. " * 100, model.hold())
    model.script(answer, says("Done."))
    assert (await bob.turn("once", text="Add a table of zeros.")).ending == "completed"
    assert (workspace / "zeros.csv").read_text() == rows
    assert "The model repeated itself, so BOB cut it short." in await bob.notices()


async def test_blocks_count_as_rounds(bob, model):
    await bob.start(max_rounds=1)
    model.script(says(block("shop/pricing.py", FIXED)))
    assert (await bob.turn("once", text=REQUEST)).ending == "limit"


@pytest.mark.parametrize(("settings", "is_told"), [("contextWindow = 8192", True), ("", False)])
async def test_a_new_syntax_error_is_reported(bob, configure, settings, is_told):
    configure(settings)
    edit = {"path": "shop/pricing.py", "old_text": "(net):", "new_text": "(net)"}
    told = await bob.use("edit_file", "once", **edit)
    assert ("syntax error: expected ':' (line 5)" in told) == is_told
    edit = {"path": "shop/pricing.py", "old_text": "/ 5", "new_text": "/ 4"}
    assert "syntax" not in await bob.use("edit_file", "once", **edit)
