"""A server's process. The SDK's own keeps the exit code to itself, and outlives a killed BOB."""

import asyncio
import signal
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import IO

from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.mcp.launch import Program
from bob_tui.core.limits import STREAM_EVENT_BYTES
from bob_tui.core.wording import cause_of
from bob_tui.core.workspace.lifeline import Lifeline
from bob_tui.core.workspace.process_sessions import end_sessions

_EXIT_SECONDS = 0.5
Process = subprocess.Popen[bytes]


@frozen
class Pipes:
    output: asyncio.StreamReader
    input: asyncio.WriteTransport
    process: Process

    async def why_closed(self) -> str:
        code = await asyncio.to_thread(_exit_code, self.process)
        if code is None:
            return "It closed its output."
        if code < 0:
            return f"It was ended by a signal ({signal.strsignal(-code)})."
        return f"It exited with code {code}."


class _Stderr(asyncio.Protocol):
    def __init__(self, keep: Callable[[bytes], None]) -> None:
        self._keep = keep

    def data_received(self, data: bytes) -> None:
        self._keep(data)


class Processes:
    def __init__(self) -> None:
        self._running: set[Process] = set()
        self._lifeline = Lifeline(lambda: [process.pid for process in list(self._running)])

    @asynccontextmanager
    async def run(self, program: Program, stderr: Callable[[bytes], None]) -> AsyncIterator[Pipes]:
        loop = asyncio.get_running_loop()
        starting = loop.run_in_executor(None, self._start, program)
        try:
            process = await asyncio.shield(starting)
            with ExitStack() as opened:

                async def read(pipe: IO[bytes] | None, protocol: asyncio.Protocol) -> None:
                    opened.callback((await loop.connect_read_pipe(lambda: protocol, pipe))[0].close)

                output = asyncio.StreamReader(STREAM_EVENT_BYTES)
                await read(process.stdout, asyncio.StreamReaderProtocol(output))
                await read(process.stderr, _Stderr(stderr))
                writer, _ = await loop.connect_write_pipe(asyncio.Protocol, process.stdin)
                try:
                    yield Pipes(output, writer, process)
                finally:
                    if not writer.is_closing():
                        writer.abort()
                    await asyncio.to_thread(_exit_code, process)  # the end of input asks it to go
        finally:
            with suppress(UsageError):
                await asyncio.to_thread(self._end, await starting)

    def close(self) -> None:
        """Blocks."""
        for process in list(self._running):
            self._end(process)
        self._lifeline.close()

    def _start(self, program: Program) -> Process:
        command = program.argv[0]
        try:
            process = subprocess.Popen(
                program.argv,
                cwd=program.cwd,
                env=program.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except FileNotFoundError:
            fix = (
                "put its arguments into args" if " " in command else "install it, or give its path"
            )
            raise UsageError(f'The command "{command}" was not found; {fix}.') from None
        except (OSError, ValueError) as error:
            raise UsageError(f'Cannot run "{command}" ({cause_of(error).lower()}).') from None
        self._running.add(process)
        self._lifeline.update()
        return process

    def _end(self, process: Process) -> None:
        end_sessions([process])
        process.poll()
        self._running.discard(process)
        self._lifeline.update()


def _exit_code(process: Process) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_SECONDS)
    return process.returncode
