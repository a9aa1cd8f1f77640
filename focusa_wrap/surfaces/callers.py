"""Who is calling, and for which thread."""

import os
import sys

from focusa_wrap.engine import addressing
from focusa_wrap.engine.operations import Caller
from focusa_wrap.store import config, runs
from focusa_wrap.store.home import RUN_VARIABLE, project_of, working_folder
from focusa_wrap.store.log import Store


def _tell(text: str) -> None:
    print(f"focusa: {text}", file=sys.stderr)


def is_in_a_wrap() -> bool:
    return runs.is_alive(os.environ.get(RUN_VARIABLE, ""))


def caller_for(store: Store, thread: str) -> Caller:
    settings, problem = config.load()
    if problem:
        _tell(problem)
    run = os.environ.get(RUN_VARIABLE, "")
    caller = Caller(store, settings, project_of(working_folder()), agent=is_in_a_wrap(), tell=_tell)
    caller = caller._replace(folder=os.path.realpath(working_folder()))
    for session in store.directory.of_run(run)[:1] if caller.agent else ():
        project = store.read(session.thread).project
        caller = caller._replace(project=project, thread=session.thread, session=session.id)
    if thread:
        caller = caller._replace(thread=addressing.named(store.directory, caller.project, thread))
    return caller
