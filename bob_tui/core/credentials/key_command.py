"""A profile's apiKeyCommand. What it prints is a key, so no error repeats it."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path

from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.errors import UsageError
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean

TIMEOUT_SECONDS = 60.0  # a password manager may wait for a fingerprint
OUTPUT_BYTES = 64 * 1024

_GRACE_SECONDS = 0.3
_REASON_CHARS = 300
_NOT_FOUND = 127
_ADVICE = "Try it in a shell: it must print the key alone, and cannot ask on the terminal."


class _Listener(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output, self.errors = bytearray(), bytearray()
        self.ended, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        kept = self.output if fd == 1 else self.errors
        if len(kept) <= OUTPUT_BYTES:
            kept += data
        if len(self.output) > OUTPUT_BYTES:
            self.ended.set()

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run_key_command(command: str) -> str:
    process, listener = await _start(command)
    try:
        in_time = await _wait(listener.ended, TIMEOUT_SECONDS)
    finally:
        _end(process)
        try:
            # An agent that the command has started may hold the pipes open for ever.
            await _wait(listener.drained, _GRACE_SECONDS)
        finally:
            process.close()
    if not in_time:
        raise UsageError(f"apiKeyCommand did not finish within {TIMEOUT_SECONDS:g} s. {_ADVICE}")
    return _key_from(listener, process.get_returncode())


async def _start(command: str) -> tuple[asyncio.SubprocessTransport, _Listener]:
    start = asyncio.get_running_loop().subprocess_shell(
        _Listener,
        command.strip(),
        stdin=asyncio.subprocess.DEVNULL,
        cwd=Path.home(),  # in the workspace, a project could supply the script that it names
        start_new_session=True,
    )
    starting = asyncio.create_task(start)
    try:
        return await asyncio.shield(starting)  # if cancelled, it would end the shell alone
    except asyncio.CancelledError:
        with suppress(OSError, ValueError):
            process, _ = await starting
            _end(process)
            process.close()
        raise
    except (OSError, ValueError) as error:
        raise UsageError(f"apiKeyCommand could not start ({error}). {_ADVICE}") from None


def _end(process: asyncio.SubprocessTransport) -> None:
    if process.get_returncode() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.get_pid(), signal.SIGKILL)


async def _wait(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _key_from(listener: _Listener, code: int | None) -> str:
    output = listener.output.decode(errors="replace")
    if len(listener.output) > OUTPUT_BYTES:
        problem = f"printed more than {OUTPUT_BYTES // 1024} KB"
    elif code == _NOT_FOUND:  # the shell's own words would quote a key pasted as the command
        problem = "names a program that was not found"
    elif code:
        problem = f"failed with exit code {code}{_reason(listener.errors, output)}"
    elif not output.strip():
        problem = f"printed nothing{_reason(listener.errors, output)}"
    else:
        try:
            return accept_key(output)
        except UsageError as error:
            raise UsageError(f"apiKeyCommand did not print a key. {error}") from None
    raise UsageError(f"apiKeyCommand {problem}. {_ADVICE}")


def _reason(errors: bytearray, output: str) -> str:
    """The last line of stderr, unless there is output, which that line could repeat."""
    lines = redact(clean(errors.decode(errors="replace"))).strip().splitlines()
    return f" ({lines[-1][:_REASON_CHARS]})" if lines and not output.strip() else ""
