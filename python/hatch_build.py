"""Puts the jars, the library and the program in the wheel, building them first if need be."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleBinaries(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if not os.environ.get("TRAWL_PREBUILT"):
            subprocess.run([root / "scripts" / "build", "local"], check=True)
        dist = root / "dist"
        for path in [*dist.glob(f"trawl_*-{self.metadata.version}.jar"), *dist.glob("libtrawl.*")]:
            build_data["force_include"][str(path)] = f"spark_trawl/bundled/{path.name}"
        build_data["shared_scripts"][str(dist / "trawl")] = "trawl"
        here = re.sub(r"[-.]", "_", sysconfig.get_platform())
        build_data["tag"] = f"py3-none-{here.replace('linux', 'manylinux_2_28')}"
        build_data["pure_python"] = False
