import asyncio
import contextlib
import time
from typing import ClassVar

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.theme import Theme
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from focusa_wrap.core.errors import FocusaError, Invalid, NotFound, Unauthorized, describe
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces import following, sources, text
from focusa_wrap.surfaces.tui import bars, screens
from focusa_wrap.surfaces.tui.reader import Reader
from focusa_wrap.surfaces.tui.rows import ACCENT, Page, Query, Read, Row, counted, plain
from focusa_wrap.surfaces.tui.views import VIEWS, View

PAGE, SEARCHED = 100, 5000  # rows
REFRESH_SECONDS = 5  # pressure decays, and sessions die, without any event
OLDER = Row("", "Enter shows older ones", tone="dim")
KEYS = "Enter open   Esc back   / search   d diff   y copy   t thread   ? help   q quit"
THEME = Theme(
    "focusa",
    ACCENT,
    accent=ACCENT,
    foreground="#dcdfe6",
    background="#171a21",
    surface="#171a21",
    panel="#232833",
)


class Changed(Message):
    def __init__(self, trouble: str) -> None:
        super().__init__()
        self.trouble = trouble


class Focusa(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,ctrl+c", "quit"),
        Binding("right", "rows"),
        Binding("left,escape", "leave"),
        Binding("slash", "search", priority=True),  # or keys typed right after it are commands
        Binding("d", "diff"),
        Binding("y", "copy"),
        Binding("t", "threads"),
        Binding("question_mark", "help"),
    ]

    def __init__(self, thread: str = "") -> None:
        super().__init__()
        self.register_theme(THEME)
        self.theme = THEME.name
        self.view, self.rows = VIEWS[0], list[Row]()
        self._shown_thread, self._limit, self._page = thread, PAGE, Page()
        self._status: Result = {}
        self._evidence, self._trouble = list[str](), ""
        self._read, self._stale, self._unweighed = Reader(), asyncio.Event(), asyncio.Event()
        self._drawn: object = None
        self._menu = OptionList(*(view.name for view in VIEWS), id="views")
        self._list = OptionList(id="rows")
        self._search = Input(placeholder="Search this view", id="search", compact=True)
        self._parts = {n: Static(id=n) for n in ("title", "summary", "preview", "status")}

    def compose(self) -> ComposeResult:
        yield self._parts["title"]
        with Horizontal():
            yield self._menu
            with Vertical():
                yield from (self._parts["summary"], self._search, self._list)
                yield self._parts["preview"]
        yield self._parts["status"]
        yield Static(plain(KEYS), id="keys")

    def on_mount(self) -> None:
        self._following = following.follow(lambda trouble: self.post_message(Changed(trouble)))
        self._keep_fresh()
        self._menu.focus()

    def on_unmount(self) -> None:
        self._following.set()

    def on_changed(self, message: Changed) -> None:
        self._trouble = message.trouble
        self._stale.set()
        self._unweighed.set()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    @work
    async def _keep_fresh(self) -> None:
        await self._load()
        self._weigh()
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), REFRESH_SECONDS)
            self._stale.clear()
            began = time.monotonic()
            await self._load()
            await asyncio.sleep(min(time.monotonic() - began, 0.1))  # a flood gets half a core

    @work
    async def _weigh(self) -> None:
        read = Reader()
        while True:
            self._evidence = await read(self._shown_thread, bars.evidence)
            self._draw()
            await asyncio.sleep(REFRESH_SECONDS)
            await self._unweighed.wait()
            self._unweighed.clear()

    async def _load(self) -> None:
        view, limit = self.view, max(self._limit, SEARCHED * bool(self._search.value))

        def load(read: Read) -> tuple[Result, Page]:
            status = read("status")
            try:
                return status, view.page(read, limit)
            except Invalid:  # such as that no agent has run here
                return status, Page()

        try:
            self._status, page = await self._read(self._shown_thread, load)
        except NotFound:
            self._status, page = {}, Page(["That thread is gone. `t` chooses another."])
        except FocusaError as error:
            self._trouble = self._trouble or describe(error) * isinstance(error, Unauthorized)
            page = self._page if self._trouble else Page([describe(error)])
        if view is self.view:
            self._page = page if page != Page() else Page(["Nothing yet.", "", view.filled_by])
            self._draw()

    def _draw(self) -> None:
        about = (self._evidence, bool(sources.server_url()), self._trouble, self.size.width - 2)
        self._parts["status"].update(bars.status_bar(self._status, *about))
        self._parts["title"].update(bars.title(self._status, self._trouble))
        words, page = self._search.value.casefold().split(), self._page
        rows = [row for row in page.rows if row.has(words)] if words else list(page.rows)
        among = f" among the newest {len(page.rows):,}" * page.older
        found = [f"{counted(len(rows), 'row')} found{among}."]
        self._parts["summary"].update(plain("\n".join(found if words else page.summary)))
        cut = len(rows) > self._limit and bool(words)
        rows = [*(rows[: self._limit] if cut else rows), *[OLDER] * (cut or page.older)]
        width = self.size.width - 20
        if self._drawn != (rows, width):
            self._drawn = (rows, width)
            self._fill(rows, width)

    def _fill(self, rows: list[Row], width: int) -> None:
        """The chosen row stays chosen, unless it is the first: then new ones are followed."""
        usable = [n for n, row in enumerate(rows) if row.tone != "heading"]
        chosen, place = self.row, self._list.highlighted or 0
        was_first = all(row.tone == "heading" for row in self.rows[:place])
        place = 0 if was_first else rows.index(chosen) if chosen in rows[:-1] else place
        label_width, self.rows = max((len(row.label) for row in rows), default=0), rows
        scrolled = self._list.scroll_y
        self._list.set_options(
            Option(row.line(width, label_width), disabled=row.tone == "heading") for row in rows
        )
        self._list.scroll_y = scrolled * (not was_first)
        self._list.highlighted = next((n for n in usable if n >= place), max(usable, default=None))
        self._preview()

    @property
    def row(self) -> Row | None:
        place = self._list.highlighted
        return self.rows[place] if place is not None and place < len(self.rows) else None

    def _preview(self) -> None:
        row = self.row
        text = " ".join(row.text[:1000].split()) if row else ""
        shown = self._list.get_option_at_index(self._list.highlighted or 0).prompt if row else ""
        is_cut = text not in " ".join(str(shown).split())
        self._parts["preview"].update(plain(text * is_cut))

    def _show(self, view: View) -> None:
        self.view, self._limit, self._page = view, PAGE, Page(["…"])
        self._search.value, self._search.display = "", False
        self._draw()
        self._stale.set()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self._list:
            self._preview()
        elif event.option_list is self._menu and VIEWS[event.option_index] is not self.view:
            self._show(VIEWS[event.option_index])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self._menu or not (row := self.row):
            self.action_rows()
        elif row is OLDER:
            self._limit *= 3
            self._stale.set()
        elif row.opens:
            self._open(f"{self.view.name} {row.label}", row.opens)
        else:
            self.push_screen(screens.Reading(f"{self.view.name} {row.label}", row.text))

    def on_input_changed(self) -> None:
        self._draw()
        if self._page.older:
            self._stale.set()

    def on_input_submitted(self) -> None:
        self.action_rows()

    @work(exclusive=True, group="opening")
    async def _open(self, heading: str, query: Query) -> None:
        name, given = query
        try:
            shown = text.render(
                name, await self._read(self._shown_thread, lambda read: read(name, **given))
            )
        except FocusaError as error:
            shown = describe(error)
        self.push_screen(screens.Reading(heading.strip(), shown, name.endswith("diff")))

    def action_rows(self) -> None:
        (self._list if self.rows else self._menu).focus()

    def action_leave(self) -> None:
        if self._search.display:
            self._search.value, self._search.display = "", False
            self.action_rows()
        else:
            self._menu.focus()

    def action_search(self) -> None:
        self._search.display = True
        self.screen.set_focus(self._search)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "search" or (
            len(self.screen_stack) == 1 and self.focused is not self._search
        )

    def action_diff(self) -> None:
        own = self.row.diff if self.row and self._list.has_focus else None
        self._open("Diff", own or self.view.diff)

    def action_copy(self) -> None:
        if row := self.row:
            self.copy_to_clipboard(plain(row.text).plain)
            self.notify("Copied.", timeout=1)

    def action_help(self) -> None:
        self.push_screen(screens.Reading("Keys", screens.HELP))

    @work(exclusive=True, group="opening")
    async def action_threads(self) -> None:
        with contextlib.suppress(FocusaError):  # the title says what is wrong
            listed = await self._read("", lambda read: read("thread list", limit=500))
            if chosen := await self.push_screen_wait(screens.Threads(listed["threads"])):
                self._shown_thread = "" if chosen == "last" else chosen
                self._show(self.view)
                self._unweighed.set()
