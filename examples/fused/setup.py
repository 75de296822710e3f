import subprocess
import sysconfig

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildKernels(build_py):
    def run(self) -> None:
        subprocess.run(["make"], check=True)
        super().run()


# One wheel serves every Python and every PyTorch, but its `host` images are for this platform.
setup(cmdclass={"build_py": BuildKernels}, options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}})
