"""What the proxy knows of each conversation: how to recognise it, and what it has put into it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from focusa_wrap.core.codec import decode, encode, to_json
from focusa_wrap.store.log import Store

OPEN_POINTS = 3  # the last requests, from which a trimmed history can go on


class Point(NamedTuple):
    """The end of one request on the live branch."""

    link: int
    turn: int
    reply: int = 0  # a digest, once the reply is known
    alias: int = 0  # the link that a request has if it names that reply instead of repeating it
    stem: int = 0  # the link before its prompt
    recent: tuple[str, ...] = ()  # the digests of its last few messages, while it is open
    length: int = 0  # in messages
    failed: bool = False


class Swap(NamedTuple):
    boundary: int  # the link up to which the history is replaced
    made: int  # the link of the request in which that was first done
    text: str
    quoted: bool = False  # what lies between the two is told as text


class Dialogue(NamedTuple):
    session: str
    thread: str
    name: int = 0  # a digest of the client's own name for it
    caller: int = 0  # a short digest of the key and the user that it was last sent with
    points: tuple[Point, ...] = ()
    opening: tuple[str, ...] = ()  # the digests of its first few messages
    last_words: str = ""  # of its last reply, if that was asked for as a summary
    added: tuple[tuple[int, str], ...] = ()
    swaps: tuple[Swap, ...] = ()
    setup: dict[str, int] = {}  # noqa: RUF012
    undercount: int = 0  # the provider's count of the last request's tokens, less our estimate

    @property
    def keys(self) -> set[int]:
        links = (link for point in self.points for link in (point.link, point.alias))
        replies = (point.reply for point in self.points[-OPEN_POINTS:])
        stems = (point.stem for point in self.points[1:][-1:])
        return {self.name, *links, *replies, *stems} - {0}

    def with_points(self, *points: Point) -> "Dialogue":
        closed = (p._replace(recent=()) if p.recent else p for p in points[:-OPEN_POINTS])
        return self._replace(points=(*closed, *points[-OPEN_POINTS:]))

    def relinked(self, old: int, new: int) -> "Dialogue":
        """With its edits where they were, after the client has reworded the message at `old`."""

        def moved(link: int) -> int:
            return new if link == old else link

        return self._replace(
            points=tuple(point._replace(link=moved(point.link)) for point in self.points),
            added=tuple((moved(link), text) for link, text in self.added),
            swaps=tuple(
                s._replace(boundary=moved(s.boundary), made=moved(s.made)) for s in self.swaps
            ),
        )


def save(store: Store, dialogue: Dialogue, before: Dialogue) -> None:
    row = (dialogue.session, dialogue.thread, to_json(encode(dialogue)))
    store.db.execute("REPLACE INTO dialogues VALUES (?, ?, ?)", row)
    old, new = before.keys, dialogue.keys
    gone = ((key, dialogue.session) for key in old - new)
    store.db.executemany("DELETE FROM dialogue_keys WHERE key = ? AND session = ?", gone)
    fresh = ((key, dialogue.session, dialogue.thread) for key in new - old)
    store.db.executemany("REPLACE INTO dialogue_keys VALUES (?, ?, ?)", fresh)


def _loaded(rows: Iterable[tuple[str]]) -> list[Dialogue]:
    return [decode(Dialogue, json.loads(state)) for (state,) in rows]


def with_key(store: Store, keys: Iterable[int], most: int) -> list[Dialogue]:
    """The most recently used first."""
    query = (
        "SELECT state FROM dialogues WHERE session IN (SELECT session FROM dialogue_keys"
        " WHERE key IN (SELECT value FROM json_each(?))) ORDER BY rowid DESC LIMIT ?"
    )
    return _loaded(store.db.execute(query, (to_json(list(keys)), most)))


def quoted_in(store: Store, text: str, project: str, most: int) -> list[Dialogue]:
    """Of the most recently used, those whose last words are in the text."""
    query = (
        "SELECT state FROM (SELECT * FROM dialogues ORDER BY rowid DESC LIMIT ?)"
        " JOIN threads ON id = thread WHERE project = ?"
        " AND instr(?, json_extract(state, '$.last_words'))"
    )
    return _loaded(store.db.execute(query, (most, project, text)))
