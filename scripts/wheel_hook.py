"""Hatch's hook that compiles the runtime, for this machine and for a phone, into the wheel."""

import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RuntimeHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="libsadapt-wheel-")
        # An editable install follows the sources, and so builds on first use.
        if version == "editable" or sys.platform != "linux":
            return
        scratch = Path(self._scratch.name)
        self._provide(scratch / "packages", "executorch", "nlohmann-json", "cmeel-eigen")
        sys.path.insert(0, str(Path(self.root, "host_tools")))
        from libsadapt.android.licences import licences_of_program
        from libsadapt.devices.build import Toolchain
        from libsadapt.devices.prebuilt import IN_PACKAGE, LICENCES, build_for_wheel

        if lack := Toolchain().lack():
            self.app.display_warning(f"The wheel has no runtime, since {lack}")
            return
        build_for_wheel(scratch / "runtime")
        (scratch / "runtime" / LICENCES).write_text(licences_of_program(), "utf-8")
        build_data["force_include"][str(scratch / "runtime")] = f"libsadapt/{IN_PACKAGE}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
        self._add_arm(scratch / "arm", build_data)

    def _add_arm(self, folder: Path, build_data: dict[str, Any]) -> None:
        from libsadapt.android.licences import licences_of_arm_folder
        from libsadapt.devices.prebuilt import ARM_IN_PACKAGE, LICENCES, build_arm_for_wheel
        from libsadapt.errors import BuildError

        try:
            build_arm_for_wheel(folder)
            (folder / LICENCES).write_text(licences_of_arm_folder(), "utf-8")
        except BuildError as error:
            self.app.display_warning(f"The wheel has no runtime for a phone, since {error}")
            return
        build_data["force_include"][str(folder)] = f"libsadapt/{ARM_IN_PACKAGE}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _provide(self, folder: Path, *names: str) -> None:
        """The pinned packages alone. As build requirements they would bring all of theirs."""
        pins = [pin for pin in self.metadata.core.dependencies if pin.split("==")[0] in names]
        for pin in pins:
            name, wanted = pin.split("==")
            if not any(found.version == wanted for found in distributions(name=name)):
                install = ("install", "--quiet", "--no-deps", "--no-compile", "--target", folder)
                subprocess.run([sys.executable, "-m", "pip", *install, pin], check=True)
        sys.path.insert(0, str(folder))
