"""Shortening text by cutting it. Nothing is ever reworded."""

CUT = "[…]"


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else _to_word_end(line[: limit - 1]) + "…"


def ending(text: str, limit: int) -> str:
    line = " ".join(text[-4 * limit :].split())
    return line if len(line) <= limit else "…" + _from_word_start(line[1 - limit :])


def both_ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = (limit - len(CUT) - 2) // 2
    return f"{_to_word_end(text[:half])} {CUT} {_from_word_start(text[-half:])}"


def _to_word_end(text: str) -> str:
    space = text.rfind(" ", -20)
    return text[:space] if space > 0 else text


def _from_word_start(text: str) -> str:
    return text[text.find(" ", 0, 20) + 1 :]


def between(opening: str, closing: str) -> str:
    """A pattern for the text between two others. It stays linear where many are never closed."""
    return rf"{opening}(?>(?s:.*?)(?={closing}|{opening}|\Z)){closing}"
