"""Follows the line that a user is typing, from the keys that line editors agree on."""

import codecs
import re

LONGEST_LINE = 2**16  # the rest of a longer paste is passed on but not followed
HOME, RIGHT = "\x1b[H", "\x1b[C"
# A control sequence ends at the first character that cannot be in one, as after Alt-[.
_KEY = re.compile(
    r"\x1b\[[ -?]{0,64}+(?:[@-~]|(?=.))|\x1bO.|\x1b[^\[O]|[^\x00-\x1f\x7f]+|[^\x1b]", re.DOTALL
)
_PASTE_BEGINS, _PASTE_ENDS = "\x1b[200~", "\x1b[201~"
_NAMES = {
    "left": ("\x02", "\x1b[D", "\x1bOD"),
    "right": ("\x06", RIGHT, "\x1bOC"),
    "home": ("\x01", HOME, "\x1bOH", "\x1b[1~"),
    "end": ("\x05", "\x1b[F", "\x1bOF", "\x1b[4~"),
    "word left": ("\x1bb", "\x1b[1;5D", "\x1b[1;3D"),
    "erase": ("\x7f", "\x08"),
    "delete": ("\x04", "\x1b[3~"),
    "erase word": ("\x17", "\x1b\x7f"),
    "erase to start": ("\x15",),
    "erase to end": ("\x0b",),
    "older": ("\x10", "\x1b[A", "\x1bOA"),
    "newer": ("\x0e", "\x1b[B", "\x1bOB"),
    "cancel": ("\x03",),
    "new line": ("\x1b\r",),
    "unknown edit": ("\t", "\x12", "\x19", "\x14", "\x1bf", "\x1bd", "\x1b[1;5C", "\x1b[1;3C"),
}
_ACTIONS = {key: name for name, keys in _NAMES.items() for key in keys}


class TypingLine:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._unfinished = ""
        self._history: list[str] = []
        self.pasting = False
        self.clear()

    def clear(self) -> None:
        self._before = self._after = ""
        self._back = 0
        self.sure = True  # no key has had an effect that only the program knows

    @property
    def text(self) -> str:
        return self._before + self._after

    def follow(self, typed: bytes) -> None:
        text, position = self._unfinished + self._decoder.decode(typed), 0
        while key := _KEY.match(text, position):
            position = key.end()
            self._press(key[0])
        self._unfinished = text[position:]

    def remember(self, text: str) -> None:
        self._history = [*self._history[-100:], text]

    def _press(self, key: str) -> None:
        before, after = self._before, self._after
        if key in (_PASTE_BEGINS, _PASTE_ENDS):
            self.pasting = key == _PASTE_BEGINS
        elif self.pasting or (key[0] >= " " and key != "\x7f"):
            self._before += key[: max(0, LONGEST_LINE - len(before) - len(after))]
        elif (action := _ACTIONS.get(key)) in ("older", "newer"):
            self._back = max(0, self._back + (1 if action == "older" else -1))
            self.sure = self._back <= len(self._history)
            self._before, self._after = (
                self._history[-self._back] if self._back and self.sure else "",
                "",
            )
        elif action == "cancel":
            self.clear()
        elif action == "unknown edit":
            self.sure = False
        elif action:
            trimmed = before.rstrip()
            word = len(trimmed) - len("".join(trimmed.rsplit(maxsplit=1)[-1:]))
            self._before, self._after = {
                "left": (before[:-1], before[-1:] + after),
                "right": (before + after[:1], after[1:]),
                "home": ("", before + after),
                "end": (before + after, ""),
                "word left": (before[:word], before[word:] + after),
                "erase": (before[:-1], after),
                "delete": (before, after[1:]),
                "erase word": (before[:word], after),
                "erase to start": ("", after),
                "erase to end": (before, ""),
                "new line": (before + "\n", after),
            }[action]
