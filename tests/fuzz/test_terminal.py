"""Where a terminal's stream is cut makes no difference to what is made of it."""

from focusa_wrap.terminal.fence import Fence
from focusa_wrap.terminal.modes import Modes
from focusa_wrap.terminal.reports import Reports
from focusa_wrap.terminal.typing_line import TypingLine
from tests.fuzz.mutation import chunks, fuzzed, spliced

NOISE = [bytes([byte]) for byte in b"\x1b\x1b[]P\\?;09 \x07\x18\0\xff\xe4\r"] + [b"9" * 5000]
OUTPUT = [
    *("text", "中🙂", "\r\n", "\x1b[31m", "\x1b[99;2H", "\x1b[2;99r", "\x1b[J", "\x1b[2J", "\x1bc"),
    *("\x1b7", "\x1b8", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25;2004l", "\x1b[>1u", "\x1b[<u"),
    *("\x1b]8;;a\x1b\\", "\x1b]0;a\x07", "\x1bP=1s\x1b\\", "\x1bPtmux;\x1b\x1b[H\x1b\\", "\x1b[6n"),
]
KEYS = [
    *(
        "a word ",
        "中🙂",
        "\x7f",
        "\x17",
        "\x15",
        "\x1b[D",
        "\x1bOH",
        "\x1b[1;5D",
        "\x1b[A",
        "\x1bb",
    ),
    *("\x1b[200~", "\x1b[201~", "\x1b\r", "\x1b[3;4R", "\x1b[<0;5;22M", "\x1b[48;24;80;480;800t"),
]


def stream(chance, pieces):
    return spliced(chance, "".join(chance.choices(pieces, k=12)).encode(), NOISE)


def shown(pieces):
    asked = []
    fence, modes = Fence(4, asked.append), Modes()
    fence.put_up(20)
    fence.painted = True
    output = b"".join(map(fence.sequences.rewrite, pieces)) + fence.sequences.release()
    for piece in pieces:
        modes.follow(piece)
    return output, asked, fence.modes, modes.undo()


def followed(pieces):
    line = TypingLine()
    for piece in pieces:
        line.follow(piece)
    return line.text, line.sure, line.pasting


@fuzzed(200)
def test_output_is_fenced_alike_however_it_is_cut(chance):
    output = stream(chance, OUTPUT)
    assert shown(chunks(chance, output)) == shown([output])


@fuzzed(200)
def test_keys_are_followed_alike_however_they_are_cut(chance):
    keys = stream(chance, KEYS)
    assert followed(chunks(chance, keys)) == followed([keys])


@fuzzed(200)
def test_keys_pass_unchanged_until_there_is_a_panel(chance):
    keys, reports = stream(chance, KEYS) + b"x", Reports()
    assert b"".join(reports.rewrite(p, (24, 0, 0), set()) for p in chunks(chance, keys)) == keys
    assert Reports().rewrite(keys, (20, 4, 16), {1016, 2048}).endswith(b"x")
