"""A session with a little of everything in it."""

from tests.rig.session import Recorder

MARKUP = '<img src=x onerror="document.title=1"><b>[bold red]x[/] [@click=app.quit]{y}'


def story(world):
    log = Recorder(world.tmp / "story.jsonl", world.project)
    log.row("user", "Port the refunds endpoint. Never change the public API.")
    log.usage("first", 1200, 800, 90, model="stand-in-1")
    log.call("Edit", {"file_path": f"{world.project}/refunds.py"})
    for _ in range(3):
        log.call("Bash", {"command": "pytest"}, "Exit code 1\nFAILED test_partial_refund")
    log.reply("One test still fails.")
    log.row("user", "Here is the trace of the ledger service: " + "ledger line\n" * 200)
    log.reply("The rounding is off.")
    log.compaction()
    log.row("user", "Round half to even.")
    log.usage("second", 500, 100, 40, model="stand-in-1")
    log.call("Bash", {"command": "pytest -q"})
    log.reply("They pass.")
    return world.json("import", log.path)["thread"]
