"""Takes a shell command line apart into its simple commands. Nothing is expanded or run."""

import re
from functools import lru_cache
from typing import NamedTuple

LONGEST = 200_000
DEEPEST = 20

_TOKEN = re.compile(
    r"(?:[ \t\r]|\\\n)*+(?:(?P<comment>#[^\n]*)|(?P<word>(?=[<>]\())"
    r"|(?P<redirect>&>>?|\d?>>|\d?>[|&]?|\d?<<<|\d?<<-?|\d?<[&>]?)|(?P<end>&&|\|[|&]?|[;&\n()]))?"
)
_PIECE = re.compile(
    r"""(?P<inner>\$\(|[<>]\(|`)|\$?'(?P<single>[^']*+)'?|\\(?P<escaped>.?)|(?P<quote>\$?")"""
    r"""|(?P<plain>\$\{[^}`(]*+\}|\$|[^ \t\r\n;&|<>()'"\\`$]++)""",
    re.DOTALL,
)
_QUOTED_PIECE = re.compile(
    r"""(?P<inner>\$\(|`)|\\(?P<escaped>[$`"\\\n])|(?P<quote>")|(?P<plain>[$\\]|[^"\\`$]++)"""
)
_BACKTICKED = re.compile(r"((?:[^`\\]|\\.)*+)`?", re.DOTALL)


class TooComplex(Exception):
    """Too long or too nested to be read."""


class Simple(NamedTuple):
    words: list[str]  # unquoted; a substitution stays as it was written
    outputs: list[str]
    inputs: list[str]
    fed: list[str]  # by a here-document or a here-string
    ending: str = ""  # the operator after it
    shell: tuple[int, ...] = ()  # the subshells that it is in, outermost first


@lru_cache(4)  # one call's command is asked about several times
def parse(line: str) -> list[Simple]:
    """In the order in which they would start. The result is shared, and must not be changed."""
    if len(line) > LONGEST:
        raise TooComplex
    parser = _Parser(line)
    parser.commands(())
    return parser.found


class _Parser:
    def __init__(self, text: str) -> None:
        self.found: list[Simple] = []
        self._text = text
        self._at = 0
        self._documents: list[tuple[str, bool, Simple]] = []

    def commands(self, shell: tuple[int, ...]) -> None:
        """Up to the end of the text, or of the subshell."""
        if len(shell) > DEEPEST:
            raise TooComplex
        current, redirect = Simple([], [], [], [], shell=shell), ""
        while self._at < len(self._text) and (token := _TOKEN.match(self._text, self._at)):
            self._at = token.end()
            if token["redirect"]:
                redirect = token["redirect"]
            elif ending := token["end"]:
                self._finish(current, ending)
                current, redirect = Simple([], [], [], [], shell=shell), ""
                if ending == "(":
                    self.commands((*shell, self._at))
                elif ending == ")" and shell:
                    return
                elif ending == "\n":
                    self._read_documents(shell)
            elif not token["comment"] and self._at < len(self._text):
                word = self._word(shell)
                self._place(current, redirect, word, self._text[token.end() : self._at])
                redirect = ""
        self._finish(current, "")

    def _finish(self, command: Simple, ending: str) -> None:
        if command.words or command.outputs or command.inputs:
            self.found.append(command._replace(ending=ending))

    def _place(self, command: Simple, redirect: str, word: str, written: str) -> None:
        if not redirect or "[[" in command.words[:4]:  # after `if`, `!` or the like
            command.words.append(word)
        elif redirect.endswith("<<<"):
            command.fed.append(word)
        elif "<<" in redirect:
            self._documents.append((word, word == written, command))
        elif not (redirect.endswith("&") and re.fullmatch(r"\d+|-", word)):
            (command.outputs if ">" in redirect else command.inputs).append(word)

    def _word(self, shell: tuple[int, ...], quoted: bool = False) -> str:
        parts = []
        while piece := (_QUOTED_PIECE if quoted else _PIECE).match(self._text, self._at):
            self._at = piece.end()
            if piece["inner"]:
                self._substitution(piece["inner"], (*shell, self._at))
                parts.append(self._text[piece.start() : self._at])
            elif piece["quote"]:
                quoted = not quoted
            elif piece["escaped"] != "\n":
                parts.append(piece[piece.lastgroup or 0])
        return "".join(parts)

    def _substitution(self, opening: str, shell: tuple[int, ...]) -> None:
        if opening != "`":
            self.commands(shell)
        elif inside := _BACKTICKED.match(self._text, self._at):
            self._at = inside.end()
            inner = _Parser(inside[1].replace("\\`", "`"))
            inner.commands(shell)
            self.found += inner.found

    def _read_documents(self, shell: tuple[int, ...]) -> None:
        for closing, expands, command in self._documents:
            line = re.compile(rf"^[ \t]*{re.escape(closing)}[ \t\r]*$", re.MULTILINE)
            end = line.search(self._text, self._at)
            body = self._text[self._at : end.start() if end else None]
            self._at = end.end() if end else len(self._text)
            command.fed.append(body)
            if expands:
                inner = _Parser(body.replace('"', " "))
                inner._word(shell, quoted=True)
                self.found += inner.found
        self._documents = []
