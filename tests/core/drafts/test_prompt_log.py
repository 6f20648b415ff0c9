import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from bob_tui.core import redaction
from bob_tui.core.draft_queries import RecallPrompts, RememberPrompt
from bob_tui.core.drafts import prompt_log
from bob_tui.core.drafts.desk import DraftDesk
from bob_tui.core.drafts.prompt_log import PromptLog
from bob_tui.core.errors import BobError
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Profile, Settings
from bob_tui.core.workspace.paths import Workspace


@pytest.fixture
def path(workspace):
    return Folders.locate().prompts_file(workspace)


def test_it_is_private_and_keeps_each_prompt_once(path):
    for text in ("a", "two\nlines\u2028 \udcff", "a"):
        PromptLog(path).add(text, 0)
    assert PromptLog(path).read(0) == ("two\nlines\u2028 \udcff", "a")
    modes = [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)]
    assert modes == [0o600, 0o700]


async def test_keys_are_masked_even_if_they_become_known_later(workspace, path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-in-the-environment")
    profile = Profile(name="A", endpoint="http://localhost/v1", model="m", api_key_env="MY_KEY")
    settings = Settings(models=[profile])
    desk = DraftDesk(Workspace(workspace, Folders.locate(), workspace), lambda: settings)
    await desk.answer(RememberPrompt("use sk-in-the-environment or sk-in-the-keyring"))
    assert "environment" not in path.read_text()
    redaction.remember("sk-in-the-keyring")
    await desk.answer(RememberPrompt("next"))
    assert "sk-" not in path.read_text()
    assert await desk.answer(RecallPrompts()) == ("use [key] or [key]", "next")


def test_two_writers_lose_nothing(path):
    texts = [str(number) for number in range(30)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: PromptLog(path).add(text, 0), texts))
    assert sorted(PromptLog(path).read(0)) == sorted(texts)


def test_the_oldest_give_way(path, monkeypatch):
    monkeypatch.setattr(prompt_log, "MOST_PROMPTS", 3)
    monkeypatch.setattr(prompt_log, "FILE_BYTES", 200)
    log = PromptLog(path)
    for text in ("a", "b", "c", "d", "x" * (prompt_log.LONGEST_PROMPT_CHARS + 1)):
        log.add(text, 0)
    assert log.read(0) == ("b", "c", "d")
    log.add("y" * 120, 0)
    assert log.read(0) == ("d", "y" * 120)


def test_damaged_lines_and_expired_prompts_are_skipped(path):
    PromptLog(path).add("new", 0)
    old = json.dumps({"text": "old", "at": 1}).encode()
    path.write_bytes(b"\xef\xbb\xbf" + old + b'\r\n\r\n\xff\n[1]\n{"te\n' + path.read_bytes())
    assert (PromptLog(path).read(0), PromptLog(path).read(30)) == (("old", "new"), ("new",))


def test_a_file_that_cannot_be_written_is_named(path):
    path.parent.touch()
    with pytest.raises(BobError, match=f"prompt history cannot be written.*{path.name}"):
        PromptLog(path).add("a", 0)
