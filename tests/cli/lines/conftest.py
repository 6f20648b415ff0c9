from tests.support.lines import plain

__all__ = ["plain"]
