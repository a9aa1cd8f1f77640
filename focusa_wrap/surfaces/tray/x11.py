"""pystray's icon for plain X11, which as it comes hears no click and has no transparency."""

from PIL import Image
from pystray import _xorg
from Xlib import X

from focusa_wrap.surfaces.tray.pictures import LIGHT
from focusa_wrap.terminal import process


class Icon(_xorg.Icon):  # type: ignore[misc]
    _told = False

    def _create_window(self) -> object:
        window = super()._create_window()
        window.change_attributes(
            event_mask=X.ExposureMask | X.StructureNotifyMask | X.ButtonPressMask
        )
        return window

    def _assert_docked(self) -> None:
        """Only once for each tray, since some shrink an icon that asks again."""
        if not self._systray_manager:
            self._dock_window()
        if not (self._systray_manager or self._told):
            self._told = True
            process.say("this desktop has no tray yet; the icon will show when it has")

    def _assert_icon_data(self, width: int, height: int) -> None:
        tile = Image.new("RGBA", self._icon.size, LIGHT)
        opaque = Image.alpha_composite(tile, self._icon).convert("RGB")
        self._icon_data = opaque.resize((width, height), Image.Resampling.LANCZOS)

    def _update_title(self) -> None:
        self._window.set_wm_name(self.title.encode("latin-1", "replace"))

    @property
    def visible(self) -> bool:
        return bool(self._systray_manager)

    @visible.setter
    def visible(self, _: bool) -> None:
        """Each time, so that a tray that starts later is found."""
        self._visible = True
        self._update_icon()
