from types import SimpleNamespace

import pytest

from bob_tui.widgets import throttle


class Over(Exception):
    pass


@pytest.mark.parametrize(("awaits_calm", "runs"), [(False, [0, 3, 6, 9]), (True, [0, 11])])
async def test_a_held_key_runs_the_job_steadily_or_only_at_each_end(monkeypatch, awaits_calm, runs):
    now, ran = 0, []

    async def job():
        ran.append(now)

    async def sleep(seconds):
        """The key repeats each second, until the eighth."""
        nonlocal now
        for _ in range(seconds):
            now += 1
            if now <= 8:
                limited.ask()
        if now > 11:
            raise Over

    limited = throttle.Throttle(job, 3, awaits_calm=awaits_calm)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(throttle, "asyncio", SimpleNamespace(sleep=sleep))
    workers = []
    limited.start(SimpleNamespace(run_worker=workers.append))
    limited.ask()
    with pytest.raises(Over):
        await workers[0]
    assert ran == runs
