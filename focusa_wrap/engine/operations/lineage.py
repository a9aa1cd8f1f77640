from collections.abc import Sequence

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core.errors import NotFound
from focusa_wrap.core.tree import KINDS, Node, Tree
from focusa_wrap.engine.operations import Caller, Param, Result, operation
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.store import folds

SHOWN_REQUESTS = 40  # of a stretch


def tree_of(caller: Caller) -> Tree:
    def take(tree: Tree, new: folds.Stretch) -> None:
        tree.take(new.numbered(f"kind IN {KINDS}"))

    return folds.folded(caller.store, caller.thread_id(), "lineage", Tree, take)


def find(tree: Tree, node: str) -> Node:
    if node not in tree.nodes:
        raise NotFound(f"no node {node[:40]!r}; `focusa lineage --all` lists them")
    return tree.nodes[node]


def _listed(caller: Caller, nodes: Sequence[Node], limit: int = 0, cursor: int = 0) -> Result:
    shown, paging = page(nodes, limit, cursor)
    listed = {"nodes": [node._asdict() for node in shown], "node": None, "children": []}
    return {"thread": caller.thread_id() or None, **listed, **paging}


@operation(
    "lineage",
    "read",
    Param("node", "optional"),
    Param("all", "flag", "Also abandoned branches."),
    *PAGING,
)
def show(
    caller: Caller, node: str = "", all: bool = False, limit: int = 0, cursor: int = 0
) -> Result:
    """Show what the user said on the live branch, or on the way to NODE, oldest first."""
    tree = tree_of(caller)
    if not node:
        return _listed(caller, [n for n in tree.nodes.values() if all or n.live], limit, cursor)
    listed = _listed(caller, tree.path(find(tree, node).id), limit, cursor)
    return listed | {"node": node, "children": [child._asdict() for child in tree.children(node)]}


@operation("lineage tree", "read", *PAGING)
def whole(caller: Caller, limit: int = 0, cursor: int = 0) -> Result:
    """Show every node, with the abandoned branches."""
    return show(caller, "", True, limit, cursor)


@operation("lineage path", "read", Param("node"), *PAGING)
def path(caller: Caller, node: str, limit: int = 0, cursor: int = 0) -> Result:
    """Show the way from the root to a node."""
    return show(caller, node, False, limit, cursor)


@operation("lineage node", "read", Param("node"))
def one(caller: Caller, node: str) -> Result:
    """Show one node, with the agent's reply."""
    return show(caller, node, limit=1) | {"next_cursor": None}


@operation("lineage head", "read")
def head(caller: Caller) -> Result:
    """Show the newest node of the live branch."""
    name = tree_of(caller).head
    return one(caller, name) if name else _listed(caller, ())


@operation("lineage children", "read", Param("node"))
def children(caller: Caller, node: str) -> Result:
    """Show what directly followed a node, on any branch."""
    tree = tree_of(caller)
    return _listed(caller, tree.children(find(tree, node).id))


@operation("lineage summaries", "read", *PAGING)
def summaries(caller: Caller, limit: int = 0, cursor: int = 0) -> Result:
    """Show the nodes that stand for compactions."""
    nodes = [node for node in tree_of(caller).nodes.values() if node.type == "summary"]
    return _listed(caller, nodes, limit, cursor)


@operation("lineage timeline", "read", *PAGING)
def timeline(caller: Caller, limit: int = 10, cursor: int = 0) -> Result:
    """Show the live branch as stretches of turns, each up to a compaction."""
    stretches: list[list[Node]] = [[]]
    for node in tree_of(caller).nodes.values():
        if node.type == "summary":
            stretches.append([])
        elif node.type == "interaction" and node.live:
            stretches[-1].append(node)
    shown, paging = page(range(len(stretches)), limit, cursor)
    return paging | {
        "thread": caller.thread_id() or None,
        "stretches": [
            {
                "turns": len(stretches[n]),
                "requests": [
                    {"id": turn.id, "text": one_line(turn.text, 200), "status": turn.status}
                    for turn in stretches[n][-SHOWN_REQUESTS:]
                ],
                "compaction": n + 1 if n + 1 < len(stretches) else None,
            }
            for n in shown
        ],
    }
