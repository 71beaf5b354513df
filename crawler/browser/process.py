"""Runs the browser's program without root's rights, and leaves nothing of it behind."""

import os
import socket
import stat
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import trio

from crawler.errors import SettingsError
from crawler.files import scratch_folder

NOBODY = 65534  # the user, and the group, that root starts the browser as
PROCESS_MEGABYTES = 2048  # all that one of its processes may write to, buffers included
_LAUNCH = f'ulimit -d {PROCESS_MEGABYTES << 10}; exec "$@" 3<&0 4<&0 </dev/null'
# Its input closes however the crawler ends. A dying process may write one more file.
_CLEAN_UP = 'read _; kill -9 "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }'


def changes_user() -> bool:
    """Says whether the browser runs as another user than the crawler."""
    return os.geteuid() == 0


class BrowserProcess:
    """The program, which has `connection` as descriptors 3 and 4, and its temporary folder."""

    def __init__(self, command: list[str], connection: socket.socket) -> None:
        parent = _parent_folder()
        with ExitStack() as held:
            try:
                self._start(command, connection, parent, held)
            except OSError as error:
                user = f" as the user nobody ({NOBODY})" * changes_user()
                raise SettingsError(
                    f"The browser did not start{user} in {parent} ({error.strerror}). Run the "
                    "crawler as an ordinary user who can write to TMPDIR"
                ) from None
            self._held = held.pop_all()

    def output(self) -> list[str]:
        """Returns the first lines that it wrote to standard error."""
        return os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace").splitlines()

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(self._held.close)

    def _start(
        self, command: list[str], connection: socket.socket, parent: Path, held: ExitStack
    ) -> None:
        folder = held.enter_context(scratch_folder(parent))
        (home := folder / "home").mkdir(0o700)
        user = NOBODY if changes_user() else None
        if user:
            folder.chmod(0o711)
            os.chown(home, user, user)
        self._log = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        path = {"PATH": os.environ.get("PATH", os.defpath)}
        browser = subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCH, "sh", *command, f"--user-data-dir={home}/profile"],
            stdin=connection.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            cwd=home,
            # None of our variables, which hold the user's secrets. It makes a socket in TMPDIR,
            # and aborts if the path to that is over about 100 bytes.
            env=path | {"HOME": str(home), "TMPDIR": "."},
            user=user,
            group=user,
            extra_groups=[] if user else None,
            start_new_session=True,  # out of reach of Ctrl-C, and with no way to our terminal
        )
        held.callback(browser.wait)  # after the cleaner, so that its id is not given to another
        held.callback(browser.kill)
        cleaner = subprocess.Popen(
            ["/bin/sh", "-c", _CLEAN_UP, "sh", str(browser.pid), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        held.enter_context(cleaner)


def _parent_folder() -> Path:
    """Returns TMPDIR, or /tmp where the browser's user could not enter that."""
    own = Path(tempfile.gettempdir()).resolve()
    is_open = all(each.stat().st_mode & stat.S_IXOTH for each in (own, *own.parents))
    return own if is_open or not changes_user() else Path("/tmp")
