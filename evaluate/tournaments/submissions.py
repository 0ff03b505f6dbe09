"""Reading a folder of submissions, without running any: which files may hold a bot, and what each depends on."""

import ast
import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pubzoo.envs.core.errors import check_range

MAX_FILES, MAX_SOURCE_BYTES = 1000, 5_000_000
SOURCES = (".py", ".py.txt")  # the second is how Notepad saves the first
PACKED = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")
_WHY_NOT = dict.fromkeys(PACKED, "it is an archive; unpack it") | {
    ".ipynb": "it is a notebook; save its bot as a .py file",
    ".pyc": "it is compiled; its .py file is needed",
}
_TOOLS_FOLDERS = ("site-packages", "node_modules")


def source_name(path: Path) -> str | None:
    """Its name without the suffix, if it is a Python file."""
    return next((path.name[: -len(suffix)] for suffix in SOURCES if path.name.lower().endswith(suffix)), None)


def _walk(folder: Path) -> Iterator[Path]:
    """The files, apart from hidden ones and what tools leave."""
    seen = set()
    for root, folders, files in os.walk(folder, followlinks=True):
        if Path(root).resolve() in seen or "pyvenv.cfg" in files:
            folders.clear()
            continue
        seen.add(Path(root).resolve())
        folders[:] = sorted(name for name in folders if name[0] not in "._" and name not in _TOOLS_FOLDERS)
        yield from (path for name in sorted(files) if name[0] != "." and (path := Path(root, name)).is_file())


def _parsed(path: Path) -> ast.AST | None:
    with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(path.read_bytes()) if path.stat().st_size <= MAX_SOURCE_BYTES else None
    return None


def may_hold_a_bot(path: Path) -> bool:
    """A script without a class need not be run to find out."""
    return not (tree := _parsed(path)) or any(isinstance(node, ast.ClassDef) for node in ast.walk(tree))


def _files_named(node: ast.AST, path: Path, home: Path) -> Iterator[Path]:
    """Where an import, or a string that names a file, may lead."""
    modules: list[str] = []
    if isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        modules = [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names]
        home = path.parents[min(node.level, len(path.parents)) - 1] if node.level else home
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and not node.value.endswith(SOURCES):
        yield path.parent / Path(node.value).name
    for parts in (module.split(".") for module in modules):
        for package in (home.joinpath(*parts[:length]) for length in range(1, len(parts) + 1)):
            yield from (package.with_name(f"{package.name}.py"), package / "__init__.py")


def needs(file: Path) -> set[Path]:
    """The files beside it that it imports or names, and those that they do."""
    found, waiting = {file}, [file]
    while waiting:
        nodes = ast.walk(tree) if (tree := _parsed(path := waiting.pop())) else ()
        for named in [named for node in nodes for named in _files_named(node, path, file.parent)]:
            if named not in found and os.path.isfile(named):  # noqa: PTH113 (Path raises on a name that is too long)
                found.add(named)
                waiting += [named] * bool(source_name(named))
    return found - {file}


def edition_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(set(files)):
        with contextlib.suppress(OSError), path.open("rb") as file:  # one that cannot be read fails as it loads
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


@dataclass
class Submissions:
    """Each file at the top of the folder is one, and so is each folder there."""

    folder: Path
    files: dict[str, Path] = field(default_factory=dict)  # those that may enter, by name
    unreadable: dict[Path, str] = field(default_factory=dict)  # each with the reason

    def __post_init__(self) -> None:
        for path in _walk(self.folder):
            if (stem := source_name(path)) and not stem.startswith("_"):
                name = (path.parent.relative_to(self.folder) / stem).as_posix()
                if self.files.setdefault(name, path) != path:
                    self.unreadable[path] = f"{self.files[name].name} is entered in its place"
                check_range(f"the number of .py files in {self.folder}", len(self.files), 0, MAX_FILES)
            elif reason := _WHY_NOT.get(path.suffix.lower()):
                self.unreadable[path] = reason

    def home(self, path: Path) -> Path:
        """The submission that a file belongs to."""
        return self.folder / path.relative_to(self.folder).parts[0]

    def edition(self, file: Path) -> str:
        """A folder may hold weights under names that the code works out."""
        own_folder = _walk(file.parent) if self.home(file) != file else ()
        data = [path for path in own_folder if not source_name(path)]
        return edition_of([file, *needs(file), *data])

    def left_out(self, entered: Iterable[Path]) -> dict[Path, str]:
        """The submissions from which no file has entered, each with the reason."""
        homes = set(map(self.home, entered))
        reasons = {path: reason for path, reason in self.unreadable.items() if self.home(path) not in homes}
        folders = {path for path in self.folder.glob("[!._]*") if path.is_dir() and not (path / "pyvenv.cfg").exists()}
        empty = folders - homes - set(map(self.home, reasons))
        return reasons | dict.fromkeys(sorted(empty), "it has no .py file with a bot")
