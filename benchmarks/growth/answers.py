"""Much from the model: a long code block, a long argument, a large change, many rounds."""

import json
import re

from benchmarks.growth.stage import Stage, paced
from tests.support import shop
from tests.support.model import Reply, call, delta, ending, says
from tests.support.terminal import DOWN, ENTER, PAGE_DOWN

ROUNDS_A_TURN = 100
FILES_TO_READ = 50
CHANGED_EVERY = 10


def code_block(stage: Stage, kilobytes: int) -> None:
    text = f"```python\n{_code_of(kilobytes)}```"
    parts = paced([delta(content=piece) for piece in _pieces(text, 20)])
    _start_and_take_a_turn(stage)
    with stage.step(""):
        stage.turn(answer=parts)


def argument(stage: Stage, kilobytes: int) -> None:
    code = _code_of(kilobytes)
    pieces = _pieces(json.dumps({"path": "big.py", "content": code}), 50)
    opening = delta(tool_calls=[{"index": 0, **call("write_file", raw="")}])
    parts = [delta(tool_calls=[{"index": 0, "function": {"arguments": text}}]) for text in pieces]
    _start_and_take_a_turn(stage, "--auto-approve")
    with stage.step(""):
        stage.turn(Reply([opening, *paced(parts), *ending("tool_calls")]))
    assert (stage.project / "big.py").read_text() == code


def diff(stage: Stage, lines: int) -> None:
    (stage.project / "big.py").write_text(_code(lines))
    _start_and_take_a_turn(stage)
    terminal, release = stage.terminal, stage.model.hold()
    changed = _code(lines, CHANGED_EVERY)
    stage.model.script(says(release, call("write_file", path="big.py", content=changed)))
    terminal.press("go", ENTER)
    terminal.pause(2)  # an approval waits for a pause in typing

    def shown() -> list[str]:
        return re.findall(r"value_\d+", terminal.text)

    with stage.step(""):
        release.set()
        stage.see("value_")
        terminal.pause(0.05)  # for the rest of that frame
        for key in [DOWN] * 10 + [PAGE_DOWN] * 10:
            stage.key(key, lambda before=shown(): shown() != before)  # noqa: B008


def rounds(stage: Stage, count: int) -> None:
    for number in range(FILES_TO_READ):
        (stage.project / f"file{number}.py").write_text(shop.TOTAL)
    _start_and_take_a_turn(stage)
    with stage.step(""):
        for _ in range(count // ROUNDS_A_TURN):
            paths = (f"file{number % FILES_TO_READ}.py" for number in range(ROUNDS_A_TURN))
            stage.turn(*(says(call("read_file", path=path)) for path in paths))


def _start_and_take_a_turn(stage: Stage, *arguments: str) -> None:
    """The first turn loads the HTTP stack, which is no part of these jobs."""
    stage.start(*arguments)
    stage.turn()


def _code(lines: int, changed_every: int = 0) -> str:
    return "".join(
        f'value_{n} = {"new" if changed_every and n % changed_every == 0 else "old"}({n}, "x")\n'
        for n in range(lines)
    )


def _code_of(kilobytes: int) -> str:
    return _code(kilobytes * 50)[: kilobytes * 1000].rpartition("\n")[0] + "\n"


def _pieces(text: str, size: int) -> list[str]:
    return [text[at : at + size] for at in range(0, len(text), size)]
