"""Runs `diff` on the last commits of game repositories: how many components have no name, and every warning."""

import argparse
import os
import re
from collections import Counter

from guards.preview.changes import Changes
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.unity_reader import UnityAsset
from guards.preview.store import BlobStore, ProjectTree, RelatedRepositories, RepositoryVersion
from guards.system.git import Git

GODOT_REFERENCE = re.compile(r"res://|uid://|a missing (?:Ext|Sub)Resource")


def count_unity_components(git, commit, files, counts):
    """Count the components that a commit adds or changes."""
    tree = ProjectTree(RepositoryVersion(BlobStore(git), commit), RelatedRepositories)
    for file in files:
        if not file.new or not file.path.endswith((".unity", ".prefab")):
            continue
        blobs = git.blobs(file.ids)
        try:
            asset = UnityAsset(FileContent(file.path, blobs[file.new], tree))
            old = UnityAsset(FileContent(file.path, blobs[file.old], tree)).objects if file.old else {}
        except (FormatError, KeyError):
            continue
        for part in asset.objects.values():
            is_changed = part.id not in old or old[part.id].text != part.text
            if is_changed and not part.is_stripped and asset.owner(part):
                counts["Unity components"] += 1
                counts["of them scripts"] += part.kind == "MonoBehaviour"
                counts["of them unnamed"] += asset.type_name(part) == "MonoBehaviour"


def count_godot_references(files, counts):
    """Count the resources that the details mention, but not a file's own uid."""
    for file in files:
        if file.path.endswith((".tscn", ".tres")):
            for found in GODOT_REFERENCE.findall("\n".join(line for line in file.details if ".uid: " not in line)):
                counts["Godot references shown"] += 1
                counts["of them unnamed"] += found != "res://"


def measure(path, commits):
    git = Git(os.path.abspath(path), os.environ)
    counts = Counter()
    for commit in git.text("rev-list", "--no-merges", "--min-parents=1", f"--max-count={commits}", "HEAD").split():
        changes = Changes(git, commit + "~", commit)
        changes.describe()
        changes.check_references()
        count_unity_components(git, commit, changes.files, counts)
        count_godot_references(changes.files, counts)
        counts["commits"] += 1
        for file in changes.files:
            for warning in file.warnings:
                counts["warnings"] += 1
                print(f"{commit[:10]} {file.change} {file.path}: {warning}")
    print(path, dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=100)
    options = parser.parse_args()
    for repository in options.repositories:
        measure(repository, options.commits)
