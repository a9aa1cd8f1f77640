"""Translates for the engine what the supervisor saw. It sends hooks as a harness would."""

from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.engine.adapter import Hook
from focusa_wrap.harness import hooks
from focusa_wrap.harness.plain.replies import reply_in


class PlainAdapter(hooks.HookAdapter):
    def _translated(self, payload: dict[str, Any]) -> Hook | None:
        base, text = hooks.addressed(payload), payload.get("text", "")
        match payload["hook_event_name"]:
            case "prompt":
                return hooks.prompted(base._replace(room=payload["room"]), text, ha.Prompt(text))
            case "reply":
                reply = reply_in(*(payload[key] for key in ("output", "asked", "columns", "ends")))
                return base._replace(moment="stop", happening=ha.TurnEnded(reply))
        return base._replace(speaks=False)
