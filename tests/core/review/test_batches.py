from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.review.batches import Background, Job, Lane, Packer
from bob_tui.core.review.excerpts import Excerpt, runs_of
from bob_tui.core.sources.documents import Change, Document

LINES = st.builds(str.__mul__, st.sampled_from(["x", "é", "𝄞", " \f"]), st.integers(0, 700))


def shown(document):
    return "".join(map(str, Excerpt(document).rows(())))


@given(st.lists(st.lists(LINES, max_size=12), max_size=5), st.integers(600, 4000))
def test_every_batch_fits_and_every_line_is_sent_whole(files, room):
    lane = Lane(None, None, room)
    packer, batches = Packer(lane, Background("Message. " * 900, ["gone.py"] * 99)), []
    for index, lines in enumerate(files):
        document = Document(f"src/{index}.py", "".join(f"{line}\n" for line in lines))
        batches += packer.add(Job(lane, document.path, "", ""), Excerpt(document).rows(()))
    batches += packer.flush()
    assert all(len(batch.text().encode()) <= batch.size <= room for batch in batches)
    for index, lines in enumerate(files):
        parts = [p for batch in batches for p in batch.parts if p.job.path == f"src/{index}.py"]
        rows = {id(row): row for part in parts for row in part.rows}.values()
        numbers = range(1, len(lines) + 1)
        assert ["".join(row.text for row in rows if row.line == n) for n in numbers] == lines
        assert {row.line for row in rows} == set(numbers)


def test_the_runs_of_a_large_file_overlap():
    rows = Excerpt(Document("a.py", "value = 1\n" * 1000)).rows(())
    (first, _), (second, _) = runs_of(rows, 10_000)
    assert first[-20:] == second[:20]


def test_lines_removed_at_either_end_are_shown():
    changes = Change(1, 0, ("head",)), Change(2, 1, ("foot",))
    assert shown(Document("a.py", "kept\n", changes)) == "-| head\n1| kept\n-| foot\n"
    assert shown(Document("a.py", "", (Change(1, 0, ("all",)),))) == "-| all\n"
