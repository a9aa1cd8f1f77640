"""A store for each example, which must be fit to read whatever went into it."""

import contextlib
import json
import os
import tempfile
from unittest import mock

from focusa_wrap.engine.operations import Caller
from focusa_wrap.harness.importing import import_transcript
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store
from tests.rig.session import perform

READS = ("context", "status", "state show", "report", "lineage", "metrics show", "telemetry")


@contextlib.contextmanager
def scratch_project():
    with tempfile.TemporaryDirectory() as folder:
        project = os.path.realpath(f"{folder}/work")
        os.mkdir(project)
        with mock.patch.dict(os.environ, FOCUSA_HOME=f"{folder}/store"):
            yield project


def assert_readable(project):
    assert perform(project, "verify")["problems"] == []
    results = [perform(project, name) for name in READS]
    results.append(perform(project, "recall", query="floats"))
    json.dumps(results, allow_nan=False, ensure_ascii=False).encode()


def imported(project, path):
    with contextlib.closing(Store()) as store:
        return import_transcript(Caller(store, Config(), str(project), ""), str(path))
