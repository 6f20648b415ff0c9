"""Runs `bob run` in a folder, and sends it SIGKILL at its nth moment, for each line of input.

A moment is an SQL statement, a line of output, or the start of a file operation or a command. Each
run is a fork of this process, which spares it the imports.
"""

import itertools
import json
import os
import signal
import sqlite3
import sys

from bob_tui.cli.main import main
from tests.support.warm import load_modules

LAST_WORD = "Over."
WATCHED = {"os.mkdir", "os.rename", "os.remove", "subprocess.Popen", "fcntl.flock"}


def run(folder, fatal, report):
    numbers, connect = itertools.count(1), sqlite3.connect

    def moment(what):
        number = next(numbers)
        if number == fatal or (LAST_WORD in what and what.startswith("{")):
            os.write(report, json.dumps([number, what[:60]]).encode() + b"\n")
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(moment)
        return connection

    class Output:
        write = staticmethod(moment)

        def flush(self):
            pass

    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout, sqlite3.connect = Output(), traced
    sys.addaudithook(lambda event, _: event in WATCHED and moment(event))
    main(["run", "--trust", "--auto-approve", "--format", "stream-json", "Fix the total"])


if __name__ == "__main__":
    load_modules()
    for line in sys.stdin:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                run(*json.loads(line), writing)
            finally:
                os._exit(1)
        os.close(writing)
        _, status = os.waitpid(child, 0)
        with os.fdopen(reading) as report:
            print(report.readline().strip() if os.WIFSIGNALED(status) else "null", flush=True)
