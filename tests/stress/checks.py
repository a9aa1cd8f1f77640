"""What the scenarios ask of a store, through the installed command."""


def verified(world):
    done = world.run("focusa", "verify")
    assert done.returncode == 0, done.stdout + done.stderr
    return f"verify: {done.stdout.strip()}"


def prompts(world, *options):
    nodes = world.json("lineage", *options)["nodes"]
    return [node["text"] for node in nodes if node["type"] == "interaction"]


def partial_files(world):
    return list(world.store.rglob("*.partial"))
