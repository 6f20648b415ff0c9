"""Search, focus, copying, help and the deeper dialogs, at a small and a large size."""

import pytest

from tests.support.headless import at_both_sizes, looks_as_before, new_app
from tests.support.scenes import SCENES, Replies


@at_both_sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, scene, size):
    snapshot, steps = SCENES[scene]
    assert looks_as_before(snap_compare, new_app(Replies([snapshot])), steps, size)
