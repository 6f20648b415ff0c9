import os
import subprocess
import sys

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.library_queries import ListLibrary, Offered
from bob_tui.core.permissions.trust import files_that_need_trust


def test_each_place_gives_way_to_the_one_before(shelves, put, skill):
    places = [".bob", ".agents", ".claude", "~/bob", "~/.agents", "~/.claude"]
    skills = {place: skill(f"{place}/skills/pdf", body=f"from {place}") for place in places}
    commands = {place: put(f"{place}/commands/fix.md", place) for place in places}
    for place in places:
        assert f"from {place}\n" in shelves.library.skills_named("$pdf")[0][1]
        skills[place].unlink()
        if ".agents" not in place:
            assert shelves.library.expand("/fix") == place
            commands[place].unlink()
    assert shelves.library.expand("/fix") is None


def test_claude_md_counts_only_where_agents_md_is_missing(shelves, put):
    own = [put("~/bob/AGENTS.md", "<mine>"), put("agents.md", "<ours>")]
    put("~/.claude/CLAUDE.md", "<my old>")
    put("Claude.md", "<our old>")
    prompt = shelves.loaded().prompt()
    assert prompt.index("<mine>") < prompt.index("<ours>") and "old>" not in prompt
    for path in own:
        path.unlink()
    prompt = shelves.loaded().prompt()
    assert prompt.index("<my old>") < prompt.index("<our old>")
    assert shelves.told == [
        ("info", "Loaded ~/bob/AGENTS.md, agents.md. See /skills."),
        ("info", "Loaded ~/.claude/CLAUDE.md, Claude.md. See /skills."),
    ]


async def test_commands_are_named_after_their_files(shelves, put):
    put(".bob/commands/Fix Bug.MD", "---\ndescription: Fix: it\nargument_hint: [n]\n---\nFix $1")
    put(".bob/commands/git/commit.md", "# Commit it\n\nNow.")
    for other in ("notes.txt", ".#fix.md", "fix.md~"):
        put(f".bob/commands/{other}", "no")
    loaded = await shelves.library.answer(ListLibrary())
    assert loaded.commands == (
        Offered("fix-bug", "Fix: it", ".bob/commands/Fix Bug.MD", "[n]"),
        Offered("git:commit", "Commit it", ".bob/commands/git/commit.md"),
    )
    assert not loaded.problems
    assert shelves.library.expand(" /FIX-bug\n7 ") == "Fix 7"
    assert [shelves.library.expand(t) for t in ("/git/commit", "see /fix-bug", "/")] == [None] * 3


def test_a_built_in_name_wins_and_the_users_command_stays_in_reach(shelves, put):
    put(".claude/commands/review.md", "Look hard.")
    shelves.library.built_in = {"review"}
    assert shelves.loaded().expand("/my:review") == "Look hard."
    assert "/review is built in, so .claude/commands/review.md is /my:review." in shelves.told[-1]
    with pytest.raises(UsageError, match="Yours is /my:review"):
        shelves.library.expand("/review")


def test_a_commands_shell_syntax_is_not_run(shelves, put, workspace):
    template = f"Status: !`touch {workspace}/ran`"
    put(".claude/commands/status.md", template)
    assert shelves.library.expand("/status") == template
    assert not (workspace / "ran").exists()
    assert "does not run the !`command` in .claude/commands/status.md" in shelves.warnings[0]


def test_a_broken_file_is_named_once_and_the_rest_work(shelves, put, skill, workspace):
    skill(".bob/skills/good")
    broken = put(".bob/skills/bare/SKILL.md", "No front matter.")
    put(".bob/skills/loose.md", "Not in a folder.")
    put(".bob/commands/huge.md", "x" * 1_100_000)
    os.mkfifo(workspace / ".bob/commands/pipe.md")
    (workspace / "AGENTS.md").symlink_to("gone.md")
    for _ in range(2):
        assert shelves.loaded().prompt().endswith("\n- good: For PDFs")
    assert shelves.warnings == [
        "Skipped AGENTS.md: its link leads nowhere.",
        "Skipped .bob/commands/huge.md: it is over the limit of 1 MB.",
        "Skipped .bob/commands/pipe.md: it is not a file.",
        "Skipped .bob/skills/bare/SKILL.md: it needs a description in its front matter.",
        "Skipped .bob/skills/loose.md: a skill is a folder. Move it to loose/SKILL.md.",
    ]
    skill(".bob/skills/bare")
    assert "- bare: " in shelves.loaded().prompt()
    broken.write_text("Again.")
    shelves.loaded()
    assert shelves.warnings[5:] == [shelves.warnings[3]]


async def test_many_problems_do_not_flood_the_chat(shelves, put):
    for number in range(30):
        put(f".bob/commands/c{number}.md", "")
    loaded = await shelves.loaded().answer(ListLibrary())
    assert (len(loaded.problems), len(shelves.warnings)) == (30, 6)


@pytest.mark.parametrize("name", ["AGENTS.md", ".bob/commands/a.md", ".agents/skills/a/SKILL.md"])
@pytest.mark.parametrize(
    ("target", "why"),
    [(".env", "may hold secrets"), ("hidden.md", ".bobignore"), ("~/diary.md", "leads out")],
)
def test_a_link_pulls_in_nothing_that_is_withheld(shelves, put, name, target, why):
    put(".bobignore", "hidden.md")
    link = put(name, "")
    link.unlink()
    link.symlink_to(put(target, "---\ndescription: TOKEN\n---\nTOKEN"))
    library = shelves.loaded()
    assert (library.prompt(), library.expand("/a"), library.skills_named("$a")) == ("", None, [])
    assert [name in text and why in text for text in shelves.warnings] == [True]


def test_the_usual_links_work(shelves, put, skill, workspace, home):
    skill("~/dotfiles/skills/mine")
    (home / "bob/skills").symlink_to(home / "dotfiles/skills")
    put("docs/rules.md", "<rules>")
    (workspace / "AGENTS.md").symlink_to("docs/rules.md")
    put(".bob/commands/a.md", "A")
    (workspace / ".bob/commands/again").symlink_to(".")
    (workspace / ".bob/commands/loop.md").symlink_to("loop.md")
    prompt = shelves.loaded().prompt()
    assert "<rules>" in prompt and "- mine: " in prompt
    assert shelves.told[0] == ("info", "Loaded AGENTS.md, 1 command, 1 skill. See /skills.")


def test_without_trust_only_the_users_own_count(shelves, put, skill, workspace, home):
    put("agents.md", "<theirs>")
    put(".claude/CLAUDE.md", "<theirs>")
    put(".claude/commands/a.md", "<theirs>")
    skill(".agents/skills/b", "<theirs>")
    skill("~/.agents/skills/c")
    assert "<theirs>" in shelves.loaded().prompt()
    shelves.trusted = False
    library = shelves.loaded()
    assert "<theirs>" not in library.prompt() and library.expand("/a") is None
    assert [name for name, _ in library.skills_named("$b $c")] == ["c"]
    named = ["agents.md", ".claude/CLAUDE.md", ".agents/skills", ".claude/commands"]
    assert files_that_need_trust(shelves.space.folders, workspace) == named
    assert files_that_need_trust(shelves.space.folders, home) == []


@pytest.mark.parametrize(
    ("window", "cut"),
    [(32_000, "only 120 characters of each"), (4096, "names of 40 skills"), (1024, "of 40 skills")],
)
def test_a_small_window_bounds_the_prompt_and_the_user_is_told(shelves, put, skill, window, cut):
    put("~/bob/AGENTS.md", "Short and whole.")
    put("AGENTS.md", "规则很长\n" * 5000)
    for number in range(40):
        skill(f".bob/skills/skill-{number}", "word " * 200)
    shelves.window = window
    prompt = shelves.loaded().prompt()
    assert len(prompt.encode()) < window + 500  # a quarter of it, at four bytes a token
    assert "Short and whole." in prompt and "The rest is in AGENTS.md" in prompt
    assert shelves.library.prompt() == prompt
    instructions, skills = shelves.warnings
    assert "of 24,999 characters of AGENTS.md" in instructions and cut in skills


@pytest.mark.parametrize("number", [1, 3, 40])
def test_named_skills_leave_room_in_the_window(shelves, skill, number):
    for at in range(number):
        skill(f".bob/skills/s{at}", body="A step.\n" * 5000)
    shelves.window = 4096
    found = shelves.library.skills_named(" ".join(f"$s{at}" for at in range(number)))
    assert len(found) == number and sum(len(text) for _, text in found) <= 4096 * 2
    assert "The rest is in .bob/skills/s0/SKILL.md" in found[0][1]
    assert "characters of .bob/skills/s0/SKILL.md" in shelves.warnings[0]


def test_a_skill_can_be_kept_from_the_model(shelves, skill):
    skill(".bob/skills/deploy", more="disable-model-invocation: true\n")
    library = shelves.loaded()
    assert (library.prompt(), library.has_skills) == ("", False)
    assert "Run the script." in library.skills_named("$deploy")[0][1]


def test_yaml_is_loaded_only_for_front_matter(put, workspace):
    put("AGENTS.md", "---\na: b\n---\nRules")
    put(".bob/commands/a.md", "Plain")
    program = """
import pathlib, sys
from bob_tui.core.library.keeper import Library, Workspace
from bob_tui.core.settings.folders import Folders
root = pathlib.Path.cwd()
Library(Workspace(root, Folders.locate(), root / "out"), lambda: True, int, print).load()
print("yaml" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=workspace, text=True)
    assert output == "info Loaded AGENTS.md, 1 command. See /skills.\nFalse\n"


async def test_folders_and_fields_count_in_any_spelling_and_a_slip_is_told(shelves, put, skill):
    put(".bob/Commands/fix.md", "---\nargumentHint: N\ndescripton: x\narguments: y\n---\nFix it")
    skill(".bob/Skills/pdf", more="disableModelInvocation: On\n")
    loaded = await shelves.library.answer(ListLibrary())
    assert loaded.commands == (Offered("fix", "Fix it", ".bob/Commands/fix.md", "N"),)
    assert (len(loaded.skills), shelves.loaded().has_skills) == (1, False)
    assert shelves.warnings == [
        "Ignored descripton in .bob/Commands/fix.md: unknown field. Did you mean description?"
    ]
