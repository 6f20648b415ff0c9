"""A class that is completed late behaves as a frozen dataclass, whichever way it is first used."""

import copy
import dataclasses
import importlib
import pkgutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import bob_tui
from bob_tui.core.frozen import frozen


@pytest.fixture
def point():
    @frozen
    class Point:
        x: int
        tags: tuple = dataclasses.field(default_factory=tuple)

    return Point


def test_the_first_instance_has_all_the_methods(point):
    assert "__init__" not in vars(point)
    first = point(1)
    assert {first, point(x=1), copy.copy(first)} == {point(1, ())}
    assert repr(dataclasses.replace(first, x=2)).endswith("Point(x=2, tags=())")
    assert point.__match_args__ == ("x", "tags")
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.x = 2
    with pytest.raises(TypeError, match="missing 1 required"):
        point()


def test_fields_and_subclasses_need_no_instance(point):
    @frozen
    class Named(point):
        name: str = ""

    assert [each.name for each in dataclasses.fields(Named)] == ["x", "tags", "name"]
    assert Named(1, (), "a").name == "a"


def test_threads_may_race_for_the_first_instance(point):
    together = threading.Barrier(8)
    with ThreadPoolExecutor(8) as pool:
        made = pool.map(lambda x: (together.wait(), point(x))[1], range(8))
        assert [each.x for each in made] == list(range(8))


def test_every_class_of_bob_can_be_completed():
    names = (each.name for each in pkgutil.walk_packages(bob_tui.__path__, "bob_tui."))
    programs = ("__main__", "python_server")
    modules = [importlib.import_module(name) for name in names if not name.endswith(programs)]
    classes = {v for m in modules for v in vars(m).values() if isinstance(v, type)}
    late = [cls for cls in classes if "__dataclass_fields__" in vars(cls)]
    assert len(late) > 200
    assert all(isinstance(dataclasses.fields(cls), tuple) for cls in late)
