"""A backup is a zip file of the log, the blobs and the settings, as they were at one moment."""

import contextlib
import glob
import os
import re
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from functools import partial

from focusa_wrap.core.errors import Conflict, Invalid, StoreUnusable
from focusa_wrap.store import config, database, replacing
from focusa_wrap.store.home import home, write_file
from focusa_wrap.store.log import Store

_SETTINGS = os.path.basename(config.path())
_MEMBER = (
    rf"{re.escape(database.NAME)}|{re.escape(_SETTINGS)}|blobs/([0-9a-f]{{2}})/\1[0-9a-f]{{62}}"
)


def back_up(store: Store, path: str) -> None:
    """Sessions may go on meanwhile."""
    if os.path.lexists(path):
        raise Conflict(f"{path} exists already; choose another name")
    if not os.path.isdir(folder := os.path.dirname(path)):
        raise Invalid(f"the folder {folder} does not exist")
    with tempfile.TemporaryDirectory(prefix=".focusa-", dir=folder) as staged:
        copy, archive = os.path.join(staged, database.NAME), os.path.join(staged, "zip")
        store.db.execute("VACUUM INTO ?", (copy,))
        with contextlib.closing(sqlite3.connect(copy)) as db, db:
            # Or to restore it would bring back a token that was revoked since.
            db.execute("UPDATE tokens SET revoked = ? WHERE NOT revoked", (time.time(),))
        with open(archive, "xb", opener=partial(os.open, mode=0o600)) as file:
            with zipfile.ZipFile(
                file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as zipped:
                zipped.write(copy, database.NAME)
                for name in (_SETTINGS, *replacing.blobs_in(home())):
                    with contextlib.suppress(FileNotFoundError):  # such as a blob just collected
                        zipped.write(os.path.join(home(), name), name)
            file.flush()
            os.fsync(file.fileno())
        os.rename(archive, path)


def restore(path: str) -> str:
    """From a backup, or a store that was set aside. Gives the folder of the replaced one."""
    with replacing.staging() as staged:
        (_copy if os.path.isdir(path) else _unpack)(path, staged)
        try:
            Store(file=os.path.join(staged, database.NAME)).close()
        except StoreUnusable as error:
            cause = str(error).replace(os.path.join(staged, database.NAME), f"in {path}")
            raise Invalid(cause.partition(f"; {database.REPAIR}")[0]) from None
        if os.path.exists(settings := os.path.join(staged, _SETTINGS)) and not os.path.exists(
            config.path()
        ):
            shutil.move(settings, config.path())
        return replacing.swap(staged, {*replacing.blobs_in(home())} - {*replacing.blobs_in(staged)})


def _copy(aside: str, folder: str) -> None:
    if not os.path.isfile(os.path.join(aside, database.NAME)):
        raise Invalid(f"{aside} is no store that was set aside: it has no {database.NAME}")
    for name in (*glob.glob(f"{database.NAME}*", root_dir=aside), *replacing.blobs_in(aside)):
        shutil.copy(os.path.join(aside, name), replacing.placed(folder, name))


def _unpack(path: str, folder: str) -> None:
    try:
        with zipfile.ZipFile(path) as zipped:
            members = [each for each in zipped.infolist() if re.fullmatch(_MEMBER, each.filename)]
            if not any(each.filename == database.NAME and each.file_size for each in members):
                raise Invalid(f"{path} is not a backup of Focusa's: it has no {database.NAME}")
            if sum(each.file_size for each in members) > shutil.disk_usage(folder).free:
                raise Invalid(f"{path} unpacks to more than there is room for in {home()}")
            for member in members:
                with zipped.open(member) as file:
                    chunks = iter(partial(file.read, 2**20), b"")
                    write_file(os.path.join(folder, member.filename), chunks, durable=True)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Invalid(f"{path} is damaged, or no backup ({error}); nothing has changed") from None
