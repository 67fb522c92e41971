"""Unity refers to an asset by the GUID in its .meta file. An unknown GUID may belong to a package."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from guards.preview import formats
from guards.preview.formats import unity_names
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.file_tree import FileTree, asset_of, declared_id
from guards.preview.references.base import Engine, FileReference
from guards.preview.store import MAX_GREP_WORDS, ProjectTree, guids_on_disk
from guards.system.files import parents
from guards.system.git import split_nul

# In YAML, in Shader Graph's quoted JSON, and in UI Toolkit's URLs; then Addressables and assembly definitions.
_GUID_PATTERNS = (
    re.compile(r'guid(?<=[ ,"&;]guid)(?:\\?": ?\\?"|:\s+|=)([0-9a-f]{32})'),
    re.compile(r'GUID(?:(?<=m_AssetGUID): |(?<="GUID):)([0-9a-f]{32})'),
)
_OUTSIDE_THE_PROJECT = re.compile(r"(?:^|/)Library/|~/")  # Unity's own cache, and folders that it does not import
_FIELD = re.compile(r"\n  (\w+):")
_MAX_HISTORY = 500
_MAX_LOCATED = 50


class UnityEngine(Engine):
    suffixes = tuple(f"{formats.UNITY_SUFFIXES} .meta .asmdef .asmref .shadergraph .shadersubgraph .uxml .uss".split())

    def __init__(self, old: ProjectTree, new: ProjectTree) -> None:
        super().__init__(old, new)
        self._searched: dict[str, str | None] = {}
        self._moved_out: set[str] = set()

    def scan(self, source: FileContent) -> Iterator[FileReference]:
        if _OUTSIDE_THE_PROJECT.search(source.path):
            return
        for pattern in _GUID_PATTERNS:
            for found in pattern.finditer(source.text):
                guid = found[1]
                if not unity_names.is_built_in(guid) and guid not in unity_names.package_scripts():
                    # Other fields named guid hold ids of their own, so only one beside a fileID is surely an asset's.
                    is_certain = "fileID" in source.text[max(0, found.start() - 50) : found.start()]
                    yield FileReference(guid, "", is_certain, found.start())

    def path_of_id(self, name: str) -> str | None:
        return self._searched[name] if name in self._searched else self.new.unity_assets.get(name)

    def possible_users(self, lost: Collection[str], lost_ids: Collection[str]) -> list[str]:
        guids = [name for name in lost_ids if not name.startswith("uid://")]
        if len(guids) > MAX_GREP_WORDS:
            paths = self.new.search_values(["guid", "GUID"], guids, self.suffixes)
        else:
            paths = self.new.search(guids, self.suffixes) if guids else []
        # The same search finds any .meta file that still has one of the GUIDs, so the others need not be read.
        metas = self.new.read_many(path for path in paths if path.endswith(".meta") and path not in self._moved_out)
        self._searched = dict.fromkeys(guids) | {declared_id(path, data): asset_of(path) for path, data in metas}
        return paths

    def loses_by_move(self, old_path: str, new_path: str) -> bool:
        is_lost = old_path.endswith(".meta") and _is_imported(old_path) and not _is_imported(new_path)
        if is_lost and not any(f"{folder}/package.json" in self.new.paths for folder in parents(new_path)):
            self._moved_out.add(new_path)
        return new_path in self._moved_out

    def may_exist_elsewhere(self, source: FileContent, reference: FileReference, old_target: str | None) -> bool:
        if source.path.endswith("EditorBuildSettings.asset") and old_target in self.new.paths:
            return True  # the build's list of scenes has their paths too
        project = self.new.unity_project(source.path)
        packages = _packages(self.new, project)
        if old_target:
            if _OUTSIDE_THE_PROJECT.search(old_target) or _is_of_a_package(
                old_target, packages - _packages(self.old, project)
            ):
                return True
        elif known := self._known_path(reference.id):
            if _OUTSIDE_THE_PROJECT.search(known) or _is_of_a_package(known, packages):
                return True
        elif project is None or not self._are_all_assets_known(project, packages):
            return True
        return project is not None and reference.id in self.new.package_assets(project)

    def name_of_missing(self, reference: FileReference) -> str:
        return self._known_path(reference.id) or f"an asset with the GUID {reference.id}"

    def _known_path(self, guid: str) -> str | None:
        """Return the path of an asset that is known to be the project's, though it is not in the new tree."""
        return self.new.unity_assets.get(guid) or self._untracked.get(guid) or self._deleted_earlier.get(guid)

    def _are_all_assets_known(self, project: str, packages: set[str]) -> bool:
        """Return whether the content of every package is in the repository or in this machine's package cache."""
        if not self.new.is_complete or f"{project}Packages/manifest.json" not in self.new.paths:
            return False
        cache = Path(self.new.root, project, "Library/PackageCache")
        return packages <= {folder.name.partition("@")[0] for folder in cache.glob("*@*")}

    @cached_property
    def _untracked(self) -> dict[str, str]:
        """The assets whose .meta file is on this machine but not in the new tree, by GUID."""
        options = ("-z", "--cached", "--others", "--exclude=Library/", "--exclude=Temp/")
        paths = split_nul(self.new.own.store.git.run("ls-files", *options, "--", "*.meta").out)
        found = guids_on_disk(Path(self.new.root, path) for path in paths if path not in self.new.paths)
        return {guid: str(path.relative_to(self.new.root)) for guid, path in found.items()}

    @cached_property
    def _deleted_earlier(self) -> dict[str, str]:
        """The assets that recent commits deleted, by GUID."""
        git = self.new.own.store.git
        commits = git.run("rev-list", f"--max-count={_MAX_HISTORY}", "HEAD").out
        options = ("--stdin", "-r", "-z", "--no-commit-id", "--no-renames", "--diff-filter=D")
        fields = split_nul(git.run("diff-tree", *options, "--", "*.meta", stdin=commits).out)
        paths = {entry.split()[2]: path for entry, path in zip(fields[::2], fields[1::2], strict=True)}
        return {declared_id(paths[name], data): asset_of(paths[name]) for name, data in git.blobs(paths).items()}

    def locate(self, source: FileContent, references: list[FileReference]) -> list[str]:
        from guards.preview.formats.unity_reader import INSTANCES, UnityAsset  # YAML is slow to import

        try:
            asset = UnityAsset(source)
        except FormatError:
            return []
        guid = references[0].id
        names = []
        for part in [each for each in asset.objects.values() if guid in each.text and not each.is_stripped][
            :_MAX_LOCATED
        ]:
            if part.kind not in INSTANCES:
                fields = _FIELD.findall(part.text, 0, part.text.index(guid))
                names.append(".".join([asset.label(part), *fields[-1:]]))
            elif override := re.search(rf"propertyPath: (.*)\n.*\n +objectReference: [^}}]*{guid}", part.text):
                names.append(f"{asset.path(part)} > override {override[1]}")
            else:
                names.append(asset.path(part))
        return names


def _is_imported(path: str) -> bool:
    return not {"Assets", "Packages"}.isdisjoint(path.split("/")) and not _OUTSIDE_THE_PROJECT.search(path)


def _packages(tree: FileTree, project: str | None) -> set[str]:
    """Return the packages that a project depends on, without the engine's modules, which have no assets."""
    try:
        manifest = FileContent("", tree.read(f"{project or ''}Packages/manifest.json") or b"{}", tree)
        names = json.loads(manifest.text).get("dependencies", {})
    except (ValueError, AttributeError):
        return {"unknown"}
    return {name for name in names if not name.startswith("com.unity.modules.")}


def _is_of_a_package(path: str, packages: set[str]) -> bool:
    """Return whether an asset's folder is named like a package. A plug-in keeps its GUIDs when it becomes one."""
    folders = {re.sub(r"[\W_]", "", folder.lower()) for folder in path.split("/")[:-1]}
    names = {re.sub(r"[\W_]", "", name) for package in packages for name in (package, *package.split(".")[1:])}
    return bool(folders & (names - {"unity", "2d"}))
