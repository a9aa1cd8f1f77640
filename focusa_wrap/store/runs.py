"""A run is one `focusa wrap`. Its folder holds its hook files and a lock that shows it is alive.

The kernel frees the lock however the supervisor ends, so nothing can go stale.
"""

import fcntl
import os

from focusa_wrap.store.home import home, make_folder

ENGINE = "engine"
TOOLS = "tools"  # the role of the MCP server, once the harness has listed its tools


def folder_of(run: str) -> str:
    return os.path.join(home(), "runs", run)


def begin(kind: str = "") -> str:
    """Claim a new run for as long as this process lives."""
    run = kind + os.urandom(6).hex()
    # Locked under a name that `sweep` skips, so that no other wrap takes it for a dead run.
    staged = make_folder(folder_of(f".{run}"))
    fcntl.flock(os.open(staged, os.O_RDONLY), fcntl.LOCK_EX)
    os.rename(staged, folder_of(run))
    return run


def hold(run: str, role: str) -> None:
    """Show, for as long as this process lives, that it plays a role in the run."""
    fcntl.flock(
        os.open(make_folder(os.path.join(folder_of(run), role)), os.O_RDONLY),
        fcntl.LOCK_EX | fcntl.LOCK_NB,
    )


def is_alive(run: str, role: str = "") -> bool:
    if not run:
        return False
    try:
        folder = os.open(os.path.join(folder_of(run), role), os.O_RDONLY)
    except OSError:
        return False
    try:
        fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(folder)
    return False


def alive() -> list[str]:
    folder = make_folder(folder_of(""))
    return [run for run in os.listdir(folder) if not run.startswith(".") and is_alive(run)]


def remove(run: str) -> None:
    import shutil  # kept off the way to the harness's start

    shutil.rmtree(folder_of(run), ignore_errors=True)


def sweep(apart_from: str) -> None:
    """Remove the folders of runs that were killed."""
    for run in os.listdir(folder_of("")):
        if run != apart_from and not run.startswith(".") and not is_alive(run):
            remove(run)
