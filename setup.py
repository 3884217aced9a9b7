"""Puts the startup file at the top of site-packages, which `setup.cfg` alone cannot do for an editable install."""

from setuptools import setup
from setuptools.command.build_py import build_py

# `site` reads these files in the order of their names. This one must follow `__editable__*.pth`, and does.
STARTUP_FILE = "cellopt.pth"


class BuildWithStartupFile(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel takes nothing from `build_lib`, only what is put in its own root.
        root = self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib
        self.copy_file(STARTUP_FILE, root)


setup(cmdclass={"build_py": BuildWithStartupFile})
