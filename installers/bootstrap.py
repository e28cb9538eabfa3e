"""Installs GrainDesk into `.venv` beside it, if that is not done yet, and then runs it or its tests."""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def install(extra: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes())
    stamp = ENVIRONMENT / f"installed{extra}-{wanted.hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing GrainDesk's libraries. This happens once, and takes a few minutes.", file=sys.stderr, flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    command = [
        str(PYTHON),
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        "constraints.txt",
        "--editable",
        f".{extra}",
    ]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The libraries could not be installed. Check the connection to the internet, and try again.")
    subprocess.call([str(PYTHON), "-m", "compileall", "-q", "app", "engine", "widgets"], cwd=ROOT)
    stamp.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[dev]")
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([str(PYTHON), str(ROOT / "main.py"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
