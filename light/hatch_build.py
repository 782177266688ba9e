"""Builds the project in the folder above, with fewer dependencies."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        metadata.update({field: project[field] for field in metadata["dynamic"]})
        heavy = [
            d for d in project["dependencies"] if Requirement(d).name in self.config["without"]
        ]
        metadata["dependencies"] = [d for d in project["dependencies"] if d not in heavy]
        metadata["optional-dependencies"]["full"] = heavy


class Files(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("The light install cannot be editable. Leave out -e.")
        files = WheelBuilder(str(ROOT)).recurse_included_files()
        build_data["force_include"] = {file.path: file.distribution_path for file in files}
        build_data["extra_metadata"] = {str(ROOT / "LICENSE"): "LICENSE"}
