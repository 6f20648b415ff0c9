from tests.support.command_line import cli
from tests.support.model import says

__all__ = ["cli"]


def test_a_command_and_a_skill_work_and_only_problems_reach_stderr(cli, model, workspace):
    (workspace / ".bob/commands").mkdir(parents=True)
    (workspace / ".bob/skills/pdf").mkdir(parents=True)
    (workspace / ".bob/commands/fill.md").write_text("Fill $1 with $pdf.")
    (workspace / ".bob/commands/broken.md").write_text("---\ndescription: a\n")
    (workspace / ".bob/skills/pdf/SKILL.md").write_text("---\ndescription: PDFs\n---\nUse qpdf.")
    (workspace / "AGENTS.md").write_text("Use tabs.")
    model.script(says("Done."))
    done = cli("run", "--trust", '/fill "tax form"')

    assert (done.returncode, done.stdout) == (0, "Done.\n")
    assert done.stderr.count("Skipped .bob/commands/broken.md") == 1 and "Loaded" not in done.stderr
    (prompt,) = model.sent("user")
    assert prompt.startswith("Fill tax form with $pdf.") and "Use qpdf." in prompt
    assert "Use tabs." in model.sent("system")[0]


def test_a_built_in_name_sends_nothing_and_names_the_users_command(cli, model, home):
    (home / "bob/commands").mkdir()
    (home / "bob/commands/review.md").write_text("Look hard.")
    done = cli("run", "/review")
    assert (done.returncode, model.requests) == (2, []) and "/my:review" in done.stderr
