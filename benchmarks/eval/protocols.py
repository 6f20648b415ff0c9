"""A real model completes a tool round on each protocol, and one chat moves through all three."""

import re
import sys
from functools import partial
from pathlib import Path

from benchmarks.eval import ollama
from benchmarks.eval.tool_round import WORD, bob, passes, tool_round
from benchmarks.sandbox import sandbox

PATHS = {"chatCompletions": "chat/completions", "responses": "responses", "anthropic": "messages"}
PROFILE = """
[[models]]
name = "{api}"
apiType = "{api}"
endpoint = "{endpoint}"
model = "{model}"
maxToolRounds = 3
maxOutputTokens = 200
"""
RECALL = "Which word was in the file? Answer from memory, and call no tool."


def paths_asked(cache: Path) -> list[str]:
    """By the server's own account."""
    return re.findall(r'\| 200 \|.*POST +"/v1/([\w/]+)', (cache / "ollama.log").read_text())


def on_protocol(api: str, cache: Path, project: Path, env: dict[str, str]) -> str:
    before = len(paths_asked(cache))
    verdict = tool_round(project, env, "--model", api)
    assert set(paths_asked(cache)[before:]) == {PATHS[api]}, "another protocol was spoken"
    return verdict


def handed_over(api: str, project: Path, env: dict[str, str]) -> str:
    answer = bob(project, env, "run", "--resume", "latest", "--model", api, RECALL).strip()
    assert WORD in answer.lower(), f"the answer lacks the word: {answer!r}"
    return f"the same chat, {answer!r}"


def main(cache: Path) -> int:
    results = []
    with ollama.serve(cache) as endpoint, sandbox(endpoint, ollama.MODEL, 8192) as (project, env):
        with Path(env["BOB_HOME"], "config.toml").open("a") as config:
            for api in PATHS:
                config.write(PROFILE.format(api=api, endpoint=endpoint, model=ollama.MODEL))
        for api in PATHS:
            results.append(passes(api, partial(on_protocol, api, cache, project, env)))
        (project / "word.txt").unlink()  # only the history still holds the word
        for api in ("responses", "chatCompletions"):
            results.append(passes(f"then {api}", partial(handed_over, api, project, env)))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
