"""A real model reads a file, edits it and runs a command: in a terminal, then through bob run.

The model is weak, so the steps are dictated. This checks BOB's side, not the model's skill.
"""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.eval import ollama
from benchmarks.sandbox import sandbox
from tests.support.terminal import BOB, ENTER, Terminal

BROKEN = "def add(a, b):\n    return a - b\n"
CHECK = 'from calc import add\n\nopen("result.txt", "w").write(str(add(2, 3)))\nprint(add(2, 3))\n'
COMMAND = "python3 -B check.py"
FIX = (
    'Call read_file on "calc.py". Then call edit_file with path "calc.py", old_text "a - b" and '
    'new_text "a + b".'
)
RUN = f'Now call run_command with command "{COMMAND}".'
STEP_SECONDS = 600


def await_rest(terminal: Terminal) -> None:
    terminal.until(lambda: "Esc interrupt" not in terminal.text, STEP_SECONDS)


def ask(terminal: Terminal, prompt: str, approval: str) -> None:
    terminal.press(prompt, ENTER)
    terminal.see("Esc interrupt")
    await_rest(terminal)
    terminal.await_approval(approval)
    print(terminal.text)


def approve(terminal: Terminal, done: str) -> None:
    terminal.press("y")
    terminal.see(done, "Type a message")
    await_rest(terminal)


def in_terminal(project: Path, env: dict[str, str]) -> None:
    terminal = Terminal(project, "--trust", size=(120, 32), env=env)
    try:
        terminal.see("· Local")
        ask(terminal, FIX, "Edit calc.py")
        assert "✓ Read" in terminal.text, "the file was not read first"
        assert (project / "calc.py").read_text() == BROKEN, "written before approval"
        approve(terminal, "✓ Edit")
        ask(terminal, RUN, "Run")
        proposed = [line.strip() for line in terminal.screen.display if line.startswith("  $ ")]
        assert proposed == [f"$ {COMMAND}"], "another command was proposed"
        approve(terminal, "✓ Run")
        print(terminal.text)
    finally:
        terminal.close()


def without_screen(project: Path, env: dict[str, str]) -> None:
    # Nobody watches this run, so only the dictated command is allowed.
    allowed = {
        "BOB_TERMINAL__ALLOW_COMMANDS": f'["{COMMAND}"]',
        "BOB_WORKSPACE__CONFIRM_FILE_CHANGES": "false",
    }
    for arguments in ([FIX], ["--resume", "latest", RUN]):
        command = [*BOB, "run", *arguments]
        code = subprocess.call(command, cwd=project, env=env | allowed, stdin=subprocess.DEVNULL)
        assert code == 0, f"bob run exited with {code}"


def main(cache: Path) -> int:
    failures = 0
    with ollama.serve(cache) as endpoint:
        for way in (in_terminal, without_screen):
            with sandbox(endpoint, ollama.MODEL, 8192) as (project, env):
                (project / "calc.py").write_text(BROKEN)
                (project / "check.py").write_text(CHECK)
                started, verdict = time.monotonic(), "passed"
                try:
                    way(project, env)
                    assert (project / "result.txt").read_text() == "5", "the fix did not land"
                except (AssertionError, FileNotFoundError) as error:
                    failures, verdict = failures + 1, f"FAILED: {error}"
                print(f"{way.__name__}, {time.monotonic() - started:.0f} s: {verdict}", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
