"""Every node of a thread's lineage, abandoned branches included."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from focusa_wrap.core import events as ev

KINDS = ("TurnStarted", "TurnsEnded", "Compacted", "BranchAbandoned", "ThreadSaved")


class Node(NamedTuple):
    id: str
    parent: str
    type: Literal["interaction", "summary", "branch_marker"]
    text: str
    at: float
    version: int
    live: bool = True
    status: str = ""
    reply: str = ""
    handle: str = ""


class Tree:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}  # oldest first
        self.head = ""

    def _add(self, node: Node) -> None:
        self.nodes.pop(node.id, None)
        self.nodes[node.id], self.head = node._replace(parent=self.head), node.id

    def take(self, records: Iterable[tuple[int, ev.Record]]) -> None:
        nodes = self.nodes
        for version, (event, at, _) in records:
            match event:
                case ev.TurnStarted(turn):
                    node = Node(f"t{turn.number}", "", "interaction", turn.text, at, version)
                    self._add(node._replace(status=turn.status, handle=turn.handle))
                case ev.TurnsEnded(numbers, status, reply):
                    # After a repair, a turn may be missing.
                    for name in {f"t{number}" for number in numbers} & nodes.keys():
                        nodes[name] = nodes[name]._replace(status=status, reply=reply)
                case ev.Compacted(trigger):
                    text = f"{trigger} compaction"
                    self._add(Node(f"s{len(nodes)}", "", "summary", text, at, version))
                case ev.ThreadSaved(point):
                    self._add(Node(point, "", "branch_marker", "saved", at, version))
                case ev.BranchAbandoned(numbers, why):
                    marker = Node(f"b{len(nodes)}", "", "branch_marker", why, at, version)
                    self._branch_off({f"t{number}" for number in numbers}, marker)

    def _branch_off(self, names: set[str], marker: Node) -> None:
        """Hang what followed the abandoned turns on a marker beside them."""
        followers = []
        while self.head and names:
            node = self.nodes[self.head]
            if node.id in names:
                names.remove(node.id)
                self.nodes[node.id] = node._replace(live=False)
            else:
                followers.append(node)
            self.head = node.parent
        for node in (marker, *reversed(followers)):
            self._add(node)

    def path(self, name: str) -> list[Node]:
        """From the root."""
        steps = []
        while name:
            steps.append(self.nodes[name])
            name = steps[-1].parent
        return steps[::-1]

    def children(self, name: str) -> list[Node]:
        return [node for node in self.nodes.values() if node.parent == name]
