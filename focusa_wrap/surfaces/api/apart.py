"""Runs a read in a process of its own. A regular expression can hold the interpreter for ever."""

import json
import signal
import subprocess
import sys
from contextlib import closing

from focusa_wrap.core.errors import Invalid
from focusa_wrap.engine import operations
from focusa_wrap.engine.operations import Caller, Operation, Result, performing
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces.api import errors

MOST_SECONDS = 10


def perform(op: Operation, caller: Caller, given: Result) -> Result:
    job = json.dumps([op.name, caller.project, caller.thread, given]).encode()
    done = subprocess.run([sys.executable, "-P", "-m", __name__], input=job, capture_output=True)
    if done.returncode == -signal.SIGALRM:
        raise Invalid(f"that took over {MOST_SECONDS} s; ask for something simpler")
    result: Result = json.loads(done.stdout)
    if done.returncode:
        raise errors.raised(result)
    return result


def _main() -> None:
    signal.alarm(MOST_SECONDS)
    name, project, thread_id, given = json.load(sys.stdin)
    try:
        with closing(Store()) as store:
            caller = Caller(store, Config(), project, thread_id)
            print(json.dumps(performing.perform(operations.named(name), caller, given)))
    except Exception as error:
        print(json.dumps(errors.shaped(errors.known(error), {})[1]))
        sys.exit(1)


if __name__ == "__main__":
    _main()
