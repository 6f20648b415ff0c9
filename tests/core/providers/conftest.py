import pytest

from tests.support.asking import Asker


@pytest.fixture
async def ask(model, quick_retries):
    asker = Asker(model)
    yield asker
    await asker.close()
