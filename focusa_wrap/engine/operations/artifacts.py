import os
import time
from typing import cast, get_args

from focusa_wrap.context import durations, secrets
from focusa_wrap.context.excerpts import both_ends, one_line
from focusa_wrap.core import artifacts
from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.state import Kind
from focusa_wrap.engine.operations import Caller, Param, Result, operation, performing, shapes
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.engine.operations.rehydrate import find
from focusa_wrap.store import blobs, folds
from focusa_wrap.store.home import regular_file
from focusa_wrap.store.schema import ABOUT_ARTIFACTS

KEPT_FOR = "30d"


def _take(found: dict[str, artifacts.Artifact], new: folds.Stretch) -> None:
    artifacts.catalog(found, new.records(ABOUT_ARTIFACTS, "artifact_events"))


@operation(
    "artifact list",
    "read",
    Param("kind", "option", "Only this kind.", get_args(Kind)),
    *PAGING,
)
def list_artifacts(caller: Caller, kind: str = "", limit: int = 30, cursor: int = 0) -> Result:
    """List the thread's stored outputs, pastes and files."""
    thread_id = caller.thread_id()
    held = folds.folded(caller.store, thread_id, "artifacts", dict, _take).values()
    wanted = [a for a in held if not a.collected and kind in ("", a.stored.kind)]
    shown, paging = page(wanted, limit, cursor)
    return {
        "thread": thread_id or None,
        "artifacts": [shapes.of_artifact(artifact) for artifact in shown],
        **paging,
        "count": len(wanted),
        "bytes": sum(a.stored.size for a in wanted),
        "bytes_saved": sum(a.stored.size - a.shown for a in wanted if a.shown),
    }


@operation("artifact show", "read", Param("id"))
def show(caller: Caller, id: str) -> Result:
    """Show what an artifact is, with a masked preview."""
    from focusa_wrap.context import preview

    artifact = find(caller, id)
    stored = artifact.stored
    with blobs.opened(stored.sha256) as file:
        known = [*blobs.secrets_in(file, stored.secrets_at), *secrets.in_environment(os.environ)]
        whole = stored.size <= preview.LARGEST
        content = file.read() if whole else b"".join(file.readlines(2**16))[: preview.LARGEST]
    text = content.decode(errors="replace")
    if stored.kind == "other":
        text = "(binary)"
    elif whole and stored.size > preview.LEAST and text.count("\n") > preview.HEAD[0]:
        text = preview.preview(stored, text, blobs.path(stored.sha256), known)
    else:
        text = secrets.clean(text, known)
        text = text if whole else f"{text[:2000]}\n[… only the start is shown]"
    return shapes.of_artifact(artifact) | {"preview": both_ends(text, preview.LONGEST)}


@operation("artifact meta", "read", Param("id"))
def meta(caller: Caller, id: str) -> Result:
    """Show what an artifact is, without any of its content."""
    return shapes.of_artifact(find(caller, id))


@operation("artifact trace", "read", Param("id"))
def trace(caller: Caller, id: str) -> Result:
    """Show when an artifact was stored, previewed, read and pinned."""
    handle = find(caller, id).stored.id
    uses = [
        {"at": at, "what": type(event).__name__.removeprefix("Artifact").lower()}
        for event, at, _ in caller.store.about_artifact(handle, caller.thread_id())
    ]
    return {"id": handle, "uses": uses}


@operation(
    "artifact add",
    "owner",
    Param("file", path="read"),
    Param("label", "option", "What it is; its name by default."),
    Param("kind", "option", "Guessed by default.", get_args(Kind)),
    Param("pin", "flag", "Pin it too."),
)
def add(caller: Caller, file: str, label: str = "", kind: str = "", pin: bool = False) -> Result:
    """Store a file, or standard input for -, so that recall finds it."""
    from focusa_wrap.context import outputs, wording
    from focusa_wrap.context.happenings import Saved
    from focusa_wrap.engine.outputs import copy

    piped = file == "-"
    path = "/dev/stdin" if piped else regular_file(file)
    too_large = Invalid(f"an artifact has at most {blobs.LARGEST // 2**20} MB")
    if not piped and os.path.getsize(path) > blobs.LARGEST:
        raise too_large
    known = secrets.in_environment(os.environ)
    label = one_line(secrets.clean(label or ("standard input" if piped else file), known), 100)
    try:
        about = ev.ArtifactRegistered("", "other", label, 0, "")
        stored = copy(about, Saved(path, blobs.LARGEST + 1), known)._replace(cut=False)
    except PermissionError as error:
        raise Invalid(str(error)) from None
    if piped and stored.size == blobs.LARGEST:
        blobs.remove(stored.sha256)
        raise too_large
    with blobs.opened(stored.sha256) as blob:
        guess = outputs.kind_of(blob.read(20_000).decode(errors="replace"))
    guess = "log" if guess == "text" and file.endswith(".log") else guess
    stored = stored._replace(kind=cast(Kind, kind or guess))
    with performing.changing(caller) as draft:
        draft.emit(stored._replace(turn=draft.thread.head))
        if pin:
            draft.emit(ev.ArtifactPinned(stored.id, True, stored.kind, stored.label))
    added = shapes.of_artifact(find(caller._replace(thread=draft.thread_id), stored.id))
    if guess == "other":
        caller.tell("this is not UTF-8 text, so recall will not search it")
    return added | {"message": wording.handle(stored.kind, stored.id, label)}


def _pin(caller: Caller, handle: str, pinned: bool) -> Result:
    with performing.changing(caller) as draft:
        stored = find(caller._replace(thread=draft.thread_id), handle).stored
        draft.emit(ev.ArtifactPinned(stored.id, pinned, stored.kind, stored.label))
    message = f"{'Pinned' if pinned else 'Unpinned'} {stored.id}: {stored.label}"
    return {"message": message, "id": stored.id, "pinned": pinned}


@operation("artifact pin", "owner", Param("id"))
def pin(caller: Caller, id: str) -> Result:
    """Name an artifact in every block, and keep it from collection."""
    return _pin(caller, id, True)


@operation("artifact unpin", "owner", Param("id"))
def unpin(caller: Caller, id: str) -> Result:
    """Let it be collected again."""
    return _pin(caller, id, False)


@operation(
    "artifact gc",
    "owner",
    Param(
        "older_than", "option", f"Collect what was last seen this long ago; {KEPT_FOR} by default."
    ),
    Param("project", "flag", "In all of this project's threads."),
    Param("dry_run", "flag", "Only say what would go."),
)
def collect(
    caller: Caller, older_than: str = KEPT_FOR, project: bool = False, dry_run: bool = False
) -> Result:
    """Delete old and superseded outputs. Pins and your own words stay."""
    from focusa_wrap.store import erasure

    store, before = caller.store, time.time() - durations.seconds(older_than)
    rows = store.directory.threads(caller.project, archived=True) if project else []
    gone: dict[str, list[ev.ArtifactRegistered]] = {}
    for thread_id in [row.id for row in rows] or filter(None, [caller.thread_id()]):
        with store.write(thread_id) as draft:
            held = store.artifacts(thread_id).values()
            gone[thread_id] = [a.stored for a in held if artifacts.collectable(a, before)]
            for stored in () if dry_run else gone[thread_id]:
                draft.emit(ev.ArtifactCollected(stored.id))
    everything = [stored for each in gone.values() for stored in each]
    size = sum(stored.size for stored in everything)
    freed = erasure.collect(store, gone) if everything and not dry_run else 0
    message = f"{'Would collect' if dry_run else 'Collected'} {len(everything)} ({size:,} bytes)."
    shared = f" Other threads still hold {size - freed:,} of those bytes."
    return {
        "message": message + shared * (freed < size and not dry_run),
        "collected": [stored.id for stored in everything],
        "bytes": size,
        "freed": freed,
    }
