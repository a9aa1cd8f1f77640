"""Any text is read as a command, and the guard comes to a verdict on it."""

from focusa_wrap.context import guard, shell, tool_names
from focusa_wrap.context.happenings import ToolRequested
from focusa_wrap.core.state import Check
from focusa_wrap.engine.guarding import Disk
from tests.fuzz.mutation import ODD_TEXT, fuzzed, spliced
from tests.test_guard import PUSHES

COMMANDS = [
    *PUSHES.split("\n"),
    "cd src && sed -i s/a/b/ a.py > log 2>&1; cp -t out a b; git mv a b",
    "cat <<E | python -\nopen('a', 'w')\nE\ntar -xf a -C out",
    "for f in {a,b}*; do pushd $f; rm -r $(find . -name x); popd; done",
]
PIECES = [
    *"; & && | || ( ) $( ` ' \" < > >> << <<< <( { } , $ ${ $X X= ~ * [ [[ # - -c -m -C -t".split(),  # noqa: SIM905
    *(f" {word} " for word in ("function", "for", "in", "read", "cd", "env", "eval", "git", "uv")),
    *("HOME=", "HOME=$(ls)", "; ", " ", *ODD_TEXT),
]
CHECKS = (Check("path", "vendor/**/*.c"), Check("read", ".env"), Check("command", "git push"))


def refusal(command, project):
    request = ToolRequested("", ("bash",), str(project), command)
    return guard.refusal(request, [guard.Rule("c1", "No.", CHECKS)], None, Disk(str(project)))


@fuzzed(300)
def test_no_text_after_a_forbidden_command_gets_it_past_the_guard(project, chance):
    command = spliced(chance, chance.choice(COMMANDS), PIECES, 8)
    assert refusal(f"git push\n{command}", project)
    assert not tool_names.only_looks(f"rm a\n{command}")
    reading = shell.read(command, "/p")
    assert all(path.startswith("/") for path in (*reading.changed, *reading.deleted, *reading.read))
