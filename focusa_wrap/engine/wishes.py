"""Gathers the wishes of a repository's threads, for `focusa memory suggestions`."""

from typing import Any

from focusa_wrap.context import suggestions
from focusa_wrap.context.suggestions import Wish
from focusa_wrap.core import events as ev
from focusa_wrap.core.checkpoint import same_words
from focusa_wrap.engine.remembering import project_scope
from focusa_wrap.store import memory
from focusa_wrap.store.log import Store
from focusa_wrap.store.schema import ABOUT_WISHES

MOST_THREADS = 200  # the most recently used, in each work tree
MOST_WISHES = 100  # the newest, of each


def _wishes(store: Store, thread_id: str) -> list[Wish]:
    heard: list[tuple[int, Wish]] = []
    for _, (event, at, _) in store.newest(thread_id, ABOUT_WISHES, MOST_WISHES, index="wishes")[0]:
        if isinstance(event, ev.WishHeard):
            heard.append((event.turn, Wish(event.text, thread_id, at)))
        elif isinstance(event, ev.BranchAbandoned):
            heard = [(turn, wish) for turn, wish in heard if turn not in event.turns]
    return [wish for _, wish in heard]


def _still_wanted(store: Store, wish: Wish) -> bool:
    taken_back = (old for old in store.read(wish.thread).retired if old.why != "frame closed")
    return all(old.entry.key != same_words(wish.text) for old in taken_back)


def suggested(store: Store, project: str) -> list[dict[str, Any]]:
    scope = project_scope(project)
    trees = [tree for tree in store.directory.projects() if project_scope(tree) == scope]
    rows = {row.id: row for tree in trees for row in store.directory.threads(tree, MOST_THREADS)}
    wishes = [wish for row in rows.values() for wish in _wishes(store, row.id)]
    if not suggestions.in_several_threads(wishes):
        return []
    kept = memory.read(store, [memory.GLOBAL, scope])
    settled = [*(item.text for item in kept.items.values()), *kept.dismissed]
    found = []
    for suggestion in suggestions.suggestions(wishes, settled):
        latest = {wish.thread: wish for wish in reversed(suggestion.wishes)}
        if _still_wanted(store, suggestion.wishes[0]):
            threads = [rows[thread_id].name for thread_id in latest]
            found.append({"id": suggestion.id, "text": suggestion.text, "threads": threads})
    return sorted(found, key=lambda each: -len(each["threads"]))
