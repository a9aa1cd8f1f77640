"""What opens over the views: a text in full, and the choice of a thread."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.tui.rows import counted, plain

HELP = """↑ ↓        Choose a view, or a row
→ Enter    Go to the rows; on a row, open it in full
← Esc      Go back, or end a search
/          Search this view
d          Diff: what the last turn changed. On a turn, an event
           or a version: what that one changed
y          Copy the row, or the text that is open
t          Choose a thread
?          This help
q          Quit

Nothing here changes anything; `focusa --help` has the commands
that do. Copying needs a terminal that allows OSC 52."""


class Reading(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,left,enter,q,question_mark", "dismiss"),
        Binding("y", "copy"),
    ]

    def __init__(self, heading: str, text: str, is_diff: bool = False) -> None:
        super().__init__()
        self._heading, self.text = heading, plain(text)
        if is_diff:
            self.text.highlight_regex(r"(?m)^\+ .*", "green")
            self.text.highlight_regex(r"(?m)^- .*", "red")

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="sheet") as sheet:
            sheet.border_title, sheet.border_subtitle = plain(self._heading), "y copy · Esc back"
            yield Static(self.text)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.text.plain)
        self.notify("Copied.", timeout=1)


class Threads(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,left,q", "dismiss")]

    def __init__(self, threads: list[Result]) -> None:
        super().__init__()
        self._threads = threads

    def compose(self) -> ComposeResult:
        options = [Option("Whichever is current", id="last")]
        for each in self._threads:
            about = f"{each['name']}  {counted(each['turns'], 'turn')}{', live' * each['live']}  "
            options.append(
                Option(Text.assemble(plain(about, "dim"), plain(each["title"])), each["id"])
            )
        choice = OptionList(*options, classes="sheet")
        choice.border_title = "Threads"
        yield choice

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(event.option.id)
