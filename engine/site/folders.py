"""Where sites live, and which places cannot be trusted with a write-ahead log."""

import re
import sys
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

SUFFIX = ".graindesk"

_SYNCED = re.compile(
    r"onedrive|dropbox|google ?drive|my drive|icloud|nextcloud|owncloud|sharepoint|box$", re.IGNORECASE
)
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "fuse", "9p")
_REMOTE_DRIVE = 4


def default_folder() -> Path:
    """Local AppData on Windows: Roaming and Documents are often redirected to a server."""
    return user_data_path("GrainDesk", appauthor=False, roaming=False, ensure_exists=True)


def unused_path(folder: Path, name: str) -> Path:
    paths = (folder / f"{name}{f' {number}' if number > 1 else ''}{SUFFIX}" for number in count(1))
    return next(path for path in paths if not path.exists())


def is_shared(path: Path) -> bool:
    """Whether the file is on a network share or in a synced folder."""
    path = path.resolve()
    return any(_SYNCED.match(part) for part in path.parent.parts) or _on_network(path)


def _on_network(path: Path) -> bool:
    if sys.platform == "win32":
        import ctypes

        return path.drive.startswith("\\\\") or ctypes.windll.kernel32.GetDriveTypeW(path.anchor) == _REMOTE_DRIVE
    table = Path("/proc/mounts")
    mounts = [line.split() for line in table.read_text("utf-8", "replace").splitlines()] if table.exists() else []
    holders = [(len(mount[1]), mount[2]) for mount in mounts if path.is_relative_to(mount[1])]
    return max(holders, default=(0, ""))[1].startswith(_NETWORK_FILE_SYSTEMS)
