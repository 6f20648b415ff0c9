import argparse
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from benchmarks.growth import answers, chats, repository
from benchmarks.growth.stage import Figures, Stage


class Case(NamedTuple):
    run: Callable[[Stage, int], None]
    title: str = ""
    size: int = 0


CASES = {
    "chat": Case(chats.chat, "Chat of {:,} messages", 1_000),
    "code": Case(answers.code_block, "Code block of {:,} KB", 40),
    "argument": Case(answers.argument, "Tool argument of {:,} KB", 100),
    "diff": Case(answers.diff, "Diff of {:,} lines", 1_000),
    "repository": Case(repository.repository, "{:,} files", 10_000),
    "sessions": Case(chats.sessions, "{:,} saved chats", 100),
    "rounds": Case(answers.rounds, "{:,} tool rounds", 200),
    "version": Case(chats.version),
}


def measure(case: Case, size: int) -> list[Figures]:
    with ExitStack() as stack:
        case.run(stage := Stage(stack), size)
    return stage.figures


def cells(figures: Figures) -> tuple[str, ...]:
    return (
        f"{figures.seconds:.2f}",
        f"{figures.cpu_seconds:.2f}",
        f"{figures.peak_mib:.0f}" if figures.peak_mib else "",
        f"{figures.slowest_key_seconds * 1000:.0f}" if figures.slowest_key_seconds else "",
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.growth")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    names = parser.parse_args().cases or list(CASES)
    if not set(names) <= set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    print("| Usual size / ten times that | Time, s | CPU, s | Peak memory, MiB | Slowest key, ms |")
    print("|---|---|---|---|---|")
    for case in map(CASES.__getitem__, names):
        runs = [measure(case, size) for size in sorted({case.size, case.size * 10})]
        for sizes in zip(*runs, strict=True):
            title = ": ".join(filter(None, (case.title.format(case.size), sizes[0].step)))
            pairs = (
                " / ".join(filter(None, pair)) for pair in zip(*map(cells, sizes), strict=True)
            )
            print(f"| {title} | {' | '.join(pairs)} |", flush=True)


main()
