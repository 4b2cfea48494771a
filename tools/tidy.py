"""Runs clang-tidy on the given C++ files, skipping those that passed before with the same inputs."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "vega" / "tidy"


def without_output(command: list[str]) -> list[str]:
    at = command.index("-o")
    return command[:at] + command[at + 2 :]


def fingerprint(command: list[str], folder: str, settings: str) -> str:
    """Covers the flags, the file and the project's headers that it includes, wherever the checkout lies."""
    rule = subprocess.run([*command, "-MM"], cwd=folder, capture_output=True, text=True, check=True).stdout
    digest = hashlib.sha256((settings + shlex.join(command)).replace(str(ROOT), "").encode())
    for file in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update((Path(folder) / file).read_bytes())
    return digest.hexdigest()


def check(entry: dict[str, str], settings: str) -> bool:
    command = without_output(shlex.split(entry["command"]))
    stamp = PASSED / fingerprint(command, entry["directory"], settings)
    if stamp.exists():
        return True
    toolchain = Path(command[0]).parent.parent
    target = Path(command[0]).name.rsplit("-", 1)[0]
    flags = [flag for flag in command[1:] if flag not in ("-c", entry["file"])]
    flags += [f"--gcc-toolchain={toolchain}", f"--target={target}", f"--sysroot={toolchain / target}/sysroot"]
    flags += ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    result = subprocess.run(
        ["clang-tidy", "--quiet", entry["file"], "--", *flags], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build, *files = sys.argv[1:]
    compiled = {
        entry["file"]: entry for entry in json.loads(Path(build, "compile_commands.json").read_text())
    }
    paths = [str(ROOT / file) for file in files]
    for path in paths:
        # The templates are checked as parts of plugins/templates/all.cpp.
        if path not in compiled and Path(path).parents[1].name != "templates":
            print(f"note: {path} is not part of this build, so clang-tidy skips it")
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, text=True, check=True).stdout
    settings = version + (ROOT / ".clang-tidy").read_text()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda path: check(compiled[path], settings), filter(compiled.get, paths)))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
