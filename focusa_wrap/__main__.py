import gc
import os
import sys

# Imports and folds make many objects and next to no garbage, so looking for it often is wasted.
COLLECT_AFTER = 50_000


def main() -> None:
    gc.set_threshold(COLLECT_AFTER)
    # `wrap` is on the way to every start of a harness, so it does without click.
    if sys.argv[1:2] == ["wrap"]:
        from focusa_wrap.surfaces.wrap import wrap

        wrap(sys.argv[2:])
    if sys.argv[1:] == ["mcp"]:  # so is this, and the harness waits for it
        from focusa_wrap.surfaces.mcp.server import serve

        serve()
        os._exit(0)  # the harness waits for that too
    from focusa_wrap.surfaces.cli import run

    run()


if __name__ == "__main__":
    main()
