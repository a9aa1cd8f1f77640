import asyncio
import time


class Driver:
    def __init__(self, pilot):
        self.app, self.press = pilot.app, pilot.press

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def see(self, *texts, without="\0"):
        deadline = time.monotonic() + 20
        while without in (shown := self.screen) or not all(text in shown for text in texts):
            assert time.monotonic() < deadline, f"wanted {texts} in\n{shown}"
            await asyncio.sleep(0.005)
