"""Puts the startup files at the top of site-packages, which `setup.cfg` alone cannot do for an editable install."""

from setuptools import setup
from setuptools.command.build_py import build_py

# `site` reads `.pth` files in the order of their names. Ours must follow `__editable__*.pth`, and does.
# From 3.15 it reads the `.start` file instead (PEP 829).
STARTUP_FILES = "cellopt.pth", "cellopt.start"


class BuildWithStartupFiles(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel takes nothing from `build_lib`, only what is put in its own root.
        root = self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib
        for name in STARTUP_FILES:
            self.copy_file(name, root)


setup(cmdclass={"build_py": BuildWithStartupFiles})
