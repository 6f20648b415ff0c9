from tests.support.instances import chat

__all__ = ["chat"]
