"""What the user and the project have written for BOB: instructions, commands and skills."""

from bob_tui.core.queries import Query, Reply
from bob_tui.core.wire import record


@record
class Offered:
    """A command or a skill."""

    name: str
    description: str
    source: str
    """Its file."""
    argument_hint: str = ""
    is_served: bool = False
    """It is an MCP server's prompt."""


@record
class Loaded:
    instructions: tuple[str, ...] = ()
    """The files that the model has been given."""
    commands: tuple[Offered, ...] = ()
    skills: tuple[Offered, ...] = ()
    problems: tuple[str, ...] = ()
    """Each names a file that was skipped or cut, and why."""
    own_folder: str = ""
    """Where the user's files for every project go."""
    is_trusted: bool = False


class LibraryQuery(Query[Reply]):
    pass


@record
class ListLibrary(LibraryQuery[Loaded]):
    """The files are read again where they have changed."""
