"""Cuts a program's output at whole sequences, and finds those that bear on the panel."""

import re
from collections.abc import Callable

LONGEST_HELD = 2**24
_ESCAPE = 0x1B
# Colours and plain text match nothing here, so most output never reaches Python code.
_OF_NOTE = rb"""(?x) \x1b (?! \[ [0-9;:]*+ m ) (?:
      \[ [0-?]*+ (?: [HJdfhlnrstu] | !p | [ -/]*+ \Z (?P<open_control>) )
    | \] [^\x07\x18\x1a\x1b]*+ (?: \x07 | \x1b\\ | \x1b? \Z (?P<open_command>) )?
    | [PX^_k] (?: [^\x18\x1a\x1b]++ | \x1b\x1b )*+ (?: \x1b\\ | \x1b? \Z (?P<open_string>) )?
    | [78c] | \#8 | [ -/]*+ \Z (?P<open_escape>)
)"""
_HALF_A_CHARACTER = rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
# A cursor movement, and after it nothing that prints.
_ENDS_WITH_A_MOVE = rb"""(?x) (?: [\r\x08] | \x1b[8c] | \x1b\[ [\d;]* [%b] ) (?:
      [\n\x07\x0e\x0f] | \x1b [7=>DM] | \x1b [()] . | \x1b\[ [0-?]* [ -/]* [@-ac-~]
    | \x1b[\]P] [^\x07\x1b]* (?: \x07 | \x1b\\ )
)* \Z"""
_TAIL = 300


class Sequences:
    """Holds back an unfinished sequence or character, which a terminal could not show either.

    So whatever is written between two results lands between whole ones.
    """

    def __init__(self, replace: Callable[[bytes], bytes]) -> None:
        self._replace = replace
        self._of_note = re.compile(_OF_NOTE)
        self._half_a_character = re.compile(_HALF_A_CHARACTER)
        self._held = bytearray()
        self._opening = b""  # a short stand-in for an unfinished sequence
        self._tail = b"\r"
        self._match: re.Match[bytes] | None = None

    def rewrite(self, output: bytes) -> bytes:
        if self._held:
            # An image or a clipboard is too long to scan again each time.
            going_on = self._opening and self._of_note.match(self._opening + output)
            if going_on and going_on.lastgroup:
                self._hold(output, going_on[0])
                return b""
            output = self.release() + output
        elif _ESCAPE not in output and output.isascii():  # an echoed key, above all
            self._tail = (self._tail + output)[-_TAIL:]
            return output
        whole = self._of_note.sub(self._found, output)
        self._match = None
        if not self._held and (half := self._half_a_character.search(whole[-3:])):
            self._held += half[0]
            whole = whole[: -len(half[0])]
        passed = output[: len(output) - len(self._held)]
        self._tail = self._tail[-_TAIL:] + passed[-_TAIL:]
        return whole

    def _found(self, match: re.Match[bytes]) -> bytes:
        if match.lastgroup:
            self._hold(match[0], match[0])
            return b""
        self._match = match
        return self._replace(match[0])

    def _hold(self, more: bytes, unfinished: bytes) -> None:
        self._held += more
        body = unfinished[2:]
        escapes = len(body) - len(body.rstrip(b"\x1b"))  # in a string, two stand for one
        self._opening = unfinished[:2] + b"\x1b" * (escapes % 2)

    def overflowing(self) -> bool:
        return len(self._held) > LONGEST_HELD

    def release(self) -> bytes:
        held, self._held, self._opening = bytes(self._held), bytearray(), b""
        return held

    def may_wrap(self) -> bool:
        """Whether text may just have filled a line. Restoring a cursor can lose the wrap due."""
        return not self._ends_with_a_move(b"A-Hf")

    def may_be_at_home(self) -> bool:
        """Margins and line insertions move the cursor only in some cases."""
        return self._ends_with_a_move(b"A-HfLMr")

    def _ends_with_a_move(self, finals: bytes) -> bool:
        tail = self._tail
        if self._match:
            start = self._match.start()
            tail += self._match.string[max(0, start - _TAIL) : start]
        return bool(re.search(_ENDS_WITH_A_MOVE % finals, tail[-_TAIL:]))
