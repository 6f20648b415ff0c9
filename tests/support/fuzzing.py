"""Random input for BOB's own parsers. Each function makes one case from a seed and checks it.

    python -m tests.support.fuzzing NAME SECONDS

runs one for a while and prints the seeds that fail. Commands are only parsed, never run.
"""

import json
import sys
import tempfile
import time
import traceback
from functools import cache, partial
from itertools import count
from pathlib import Path
from random import Random

from bob_tui.core.history import AssistantMessage, repair
from bob_tui.core.permissions.command_paths import reason_to_ask
from bob_tui.core.permissions.command_rules import STARTER_RULES, judge_command
from bob_tui.core.permissions.rule_suggestions import check_rules, suggest_rules
from bob_tui.core.permissions.shell_words import plain_parts
from bob_tui.core.providers.answer import Answer, Reported, Unreadable
from bob_tui.core.providers.base import Discard, ModelRequest
from bob_tui.core.providers.faults import Complaint
from bob_tui.core.providers.protocols import chat_chunks, chat_completions, messages, responses
from bob_tui.core.providers.protocols.base import Manner
from bob_tui.core.providers.quirks import Quirks
from bob_tui.core.providers.sse import EventParser
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Profile
from bob_tui.core.workspace.mentions import Mention, mentions_in
from bob_tui.core.workspace.paths import Workspace
from tests.support.asking import HI, READ_FILE, RECORDINGS
from tests.support.call_formats import ALL, written
from tests.support.fuzzing_tasks import tasks_file
from tests.support.model import delta, ending
from tests.support.repository import write

PROTOCOLS = {
    "chat": (chat_chunks.ChunkReader, chat_completions.build),
    "responses": (responses.EventReader, responses.build),
    "messages": (messages.BlockReader, messages.build),
}
PROFILES = [
    Profile(name="P", endpoint="http://x/v1", model="m", compatibility_mode=mode)
    for mode in ("standard", "loose", "glm")
]
ODD_VALUES = [None, -1, 5, 10**30, float("inf"), "", "x", "\ud800", True, [], [None], {}, {"a": 1}]
STREAM_BITS = [
    *(b"\n", b"\r", b"\r\n", b"\n\n", b"data:", b"data: ", b"event: error\n", b"event: x\n", b":"),
    *(b"\xef\xbb\xbf", b"\xff", b"\0", b" ", b"data: [DONE]\n\n", b"{", b"}", b'"', b"\\"),
]
TEXT_BITS = [
    *"`~\n\r\t <>{}[]()\"'\\,:.-#a1\0\ud800",
    *("```", "```json\n", "~~~", "\n\n", "\n- ", "\n> ", "\n1. ", "    ", "word ", "read_file"),
    *("<think>", "</think>", "<tool_call>", "</tool_call>", "<|observation|>", "<|user|>"),
    *("<tool_response>", "<parameter=path>", "</parameter>", "function_call:", "1e999", "True"),
]
FILES = ("a.py", "my notes.md", "my", "app/x.py", "größe.py", "odd:7", "wow!", ".env")
MENTION_BITS = [
    *FILES,
    *"@@@@ \n\r\t\"'`:.,-19/\\\0()„“\udcfc\ud800",
    *(" @", " @", "#L", "```", "~~~", "app/", "9" * 12, "x" * 300),
]
COMMAND_BITS = [
    *" \n\t\r\\'\"`$;&|<>(){}[]*?#=!-/\0é\ud800",
    *("$(", "${", "$((", "<(", "<<E\n", "\nE\n", "<<<", "&&", "||", "2>&1", ">/dev/null", "''"),
    *("if ", "then ", "fi", "for x in ", "do ", "done", "case ", "esac", "A=b ", "-- ", "x" * 300),
    *("git ", "-C ", "-c ", "status ", "branch ", "ls ", "cd ", "sed ", "s/a/b/ ", "awk ", "cat "),
    *("sh ", "eval ", "env ", "-S ", "xargs ", "timeout 1 ", "command ", "-v ", "find ", "-exec "),
    *("uv run ", "python ", "-m ", "banned ", "banned ", ".env ", "app/ ", "a.py "),
]
ALLOW, DENY = (*STARTER_RULES, "xargs", "timeout", "uv run"), ("banned", "git push")


def jumble(random, bits, most):
    return bits[0][:0].join(random.choices(bits, k=random.randint(1, most)))


def spoiled(random, whole, bits):
    """With a few stretches dropped, doubled or replaced."""
    for _ in range(random.randrange(4)):
        start = random.randint(0, len(whole))
        end = start + random.choice([0, 0, 1, 5, 60])
        middle = random.choice([whole[:0], whole[start:end] * 2, jumble(random, bits, 3)])
        whole = whole[:start] + middle + whole[end:]
    return whole


def cut(random, whole):
    pieces, most = [], random.choice([1, 4, 30, 300])
    while whole:
        size = random.randint(1, most)
        pieces.append(whole[:size])
        whole = whole[size:]
    return pieces


def events_in(chunks):
    parser = EventParser()
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.finish()


def heard(events, protocol, profile, native=True):
    """The reasoning, text and calls, or None after a known fault. They must be fit to send back."""
    reader, build = PROTOCOLS[protocol]
    answer = Answer(reader(), profile, [READ_FILE], native_tools=native)
    try:
        items = [item for event in events for item in answer.take(event)]
    except Unreadable:
        return None
    except Reported as error:
        assert str(Complaint.read(200, error.args[0], {}).fault("host", "P", ""))
        return None
    last, end = answer.finish(None)
    if not end:
        return None
    texts = {"reasoning": [], "answer": []}
    for item in items + last:
        if isinstance(item, Discard):
            texts = {kind: [] for kind in texts}
        else:
            texts[item.kind].append(item.text)
    assert not end.usage or min(vars(end.usage).values()) >= 0
    history = repair([HI, AssistantMessage("a", end.calls, replay=end.replay)])
    manner = Manner(profile, Quirks(["anthropic"], False, True, None), "")
    assert json.dumps(build(ModelRequest("system", history, []), manner))
    return *map("".join, texts.values()), [(c.name, c.arguments) for c in end.calls], answer.hint


@cache
def recordings(protocol):
    streams = (path.read_bytes() for path in sorted(RECORDINGS.glob(f"*/{protocol}-*.sse")))
    return [[event for event in events_in([stream]) if event[:1] == b"{"] for stream in streams]


def fields_of(value):
    for name in value if isinstance(value, dict) else range(len(value)):
        yield value, name
        if isinstance(value[name], dict | list):
            yield from fields_of(value[name])


def stream(protocol, random, _):
    """A real server's events: some lost, moved or with wrong fields, and then wrong bytes."""
    events = random.choice(recordings(protocol))
    start = random.randrange(len(events))
    events = [*events[:3], *events[start : start + 4], *events[-5:]]
    for _ in range(random.randrange(5)):
        at, other = random.randrange(len(events)), random.choice(events)
        holder, name = random.choice(list(fields_of(root := [json.loads(events[at])])))
        source, key = random.choice(list(fields_of([json.loads(other)])))
        holder[name] = random.choice([*ODD_VALUES, *[source[key]] * 4])
        if holder is not root and random.random() < 0.2:
            del holder[name]
        events[at] = random.choice([other, *[json.dumps(root[0]).encode()] * 4])
    newline = random.choice([b"\n", b"\r\n", b"\r"])
    data = b"".join(b"data: " + event + newline * 2 for event in events)
    data = spoiled(random, data, STREAM_BITS) if random.random() < 0.5 else data
    whole = events_in([data])
    assert events_in(cut(random, data)) == whole
    return heard(whole, protocol, random.choice(PROFILES))


def text_calls(random, _):
    forms = [
        written(form, jumble(random, TEXT_BITS, 3)) for form in random.sample([*ALL.values()], 2)
    ]
    parts = [*(spoiled(random, form, TEXT_BITS) for form in forms), "<think>", "</think>", "\n"]
    text = jumble(random, [*parts, *(jumble(random, TEXT_BITS, 5) for _ in range(4))], 6)
    manner = random.choice(PROFILES), random.random() < 0.5
    end = ending(random.choice(["stop", "stop", "length"]))
    whole, in_pieces = (
        heard(events_in([*(delta(content=piece) for piece in pieces), *end]), "chat", *manner)
        for pieces in ([text], cut(random, text))
    )
    assert in_pieces == whole, text
    return whole[2]


def mentions(random, root):
    found = list(mentions_in(text := jumble(random, MENTION_BITS, 25), root))
    for each in (named := [each for each in found if isinstance(each, Mention)]):
        assert each.path.startswith("~") or (root / each.path).exists(), text
        assert 1 <= each.first <= (each.last or each.first), text
    assert list(mentions_in(f"@a.py\n{text}", root)) == [Mention("a.py"), *found], text
    return named


def command_rules(random, root):
    command = jumble(random, COMMAND_BITS, random.choice([3, 6, 20]))
    verdict = judge_command(command, ALLOW, DENY)
    assert judge_command(f"banned\n{command}", ALLOW, DENY) in ("denied", "unreadable"), command
    assert judge_command(f"other\n{command}", ALLOW, DENY) != "allowed", command
    if rules := suggest_rules(command, ALLOW):
        assert check_rules(rules, command, ALLOW) == "", command
    check_rules([command], command, ())
    if verdict == "allowed":
        workspace = Workspace(root, Folders(root, root, root), root)
        reason_to_ask(plain_parts(command), root, workspace)
    return rules or verdict != "unreadable"


FUZZERS = {
    **{protocol: partial(stream, protocol) for protocol in PROTOCOLS},
    **{fuzzer.__name__: fuzzer for fuzzer in (text_calls, mentions, command_rules, tasks_file)},
}
"""Each returns something true if the parser found what it is there for."""


def _main(name, seconds):
    found, slowest, end = 0, (0, 0), time.process_time() + float(seconds)
    with tempfile.TemporaryDirectory() as folder:
        write(root := Path(folder).resolve(), dict.fromkeys(FILES, ""))
        for seed in count():
            if (start := time.process_time()) > end:
                break
            try:
                found += bool(FUZZERS[name](Random(seed), root))
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                print(f"seed {seed}: {place.name}:{place.lineno} {error!r:.400}", flush=True)
            slowest = max(slowest, (round(time.process_time() - start, 3), seed))
    print(f"{name}: {seed:,} cases, {found:,} with a result; slowest (seconds, seed): {slowest}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
