"""Builds the shim's test library for a vendor's runtime, or for a double of it, and shrinks it."""

import re
import shutil

from harness import TESTS, TOOLS, cuda_root, cuda_tool, need, run
from stub_programs import flags

SOURCES = TESTS / "programs/shim"
HIP = "-D__HIP_PLATFORM_AMD__"
SCENARIOS = re.findall(r"^SCENARIO\((\w+)\)", (SOURCES / "scenarios.cpp").read_text(), re.M)
CUDA_TARGETS = ["-gencode=arch=compute_80,code=[sm_80,sm_86,compute_80]", "-gencode=arch=compute_90,code=sm_90",
                "-gencode=arch=compute_90a,code=sm_90a"]
HIP_TARGETS = ["--offload-arch=gfx90a:xnack+", "--offload-arch=gfx90a:xnack-", "--offload-arch=gfx1030"]


class Runtime:
    """cuda12, cuda13, hip5 or hip7: its compiler, its headers and its double."""

    def __init__(self, name):
        self.name, self.vendor, self.major = name, name.rstrip("0123456789"), int(re.search(r"\d+", name)[0])
        if self.vendor == "cuda":
            root = cuda_root() if self.major == 13 else need(*TOOLS.glob("cuda12/targets/*"), TOOLS / "cuda12/targets")
            self.host_flags = ["-isystem", root / "include"]
            self.soname = f"libcudart.so.{self.major}"
            self.symbol_version = self.soname
            self.source = TESTS / "doubles/cudart.c"
        else:
            root = TOOLS / "rocm7" if self.major == 7 else need("/usr")
            need(root / "include/hip/hip_runtime_api.h")
            self.host_flags = [HIP, *(["-isystem", root / "include"] if self.major == 7 else [])]
            self.soname = f"libamdhip64.so.{self.major}"
            self.symbol_version = "hip_4.2"
            self.source = TESTS / "doubles/hip_runtime.c"
        self.root = root

    def compiler(self):
        if self.vendor == "hip":
            return [need("hipcc"), "-x", "hip", "-fPIC"]
        # These two make CUDA 13 treat template kernels as CUDA 12 does: weak, and exported.
        return [cuda_tool("nvcc") if self.major == 13 else need(TOOLS / "cuda12/bin/nvcc"), "-Xcompiler", "-fPIC",
                "-static-global-template-stub=false", "-device-entity-has-hidden-visibility=false"]

    def module(self, project, number, *options, output=None):
        """The doubles read no compressed fatbin."""
        source = SOURCES / ("managed.cu" if number == "managed" else "module.cu")
        targets = HIP_TARGETS if self.vendor == "hip" else [*CUDA_TARGETS, "--no-compress", "-Xptxas", "-O2"]
        output = project / (output or f"{self.name}-{number}.o")
        project.run(*self.compiler(), *(options or targets), f"-DNUMBER={number}", "-c", source, "-o", output)
        return output

    def scenarios(self, project):
        output = project / f"{self.name}-scenarios.o"
        project.run("c++", "-fPIC", "-w", *self.host_flags, "-c", SOURCES / "scenarios.cpp", "-o", output)
        return output

    def double_object(self, project, *more, cc=("cc",)):
        output = project / f"{self.name}-double.o"
        project.run(*cc, "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Werror", "-fPIC", *self.host_flags, *more, "-c",
                    self.source, "-o", output)
        return output

    def double(self, project, *inputs, soname=None, cc=("cc",)):
        """A shared library, with the vendor's symbol versions."""
        soname = soname or self.soname
        script = project.write(f"{self.name}.map", f"{self.symbol_version} {{ global: *; }};")
        project.run(*cc, "-shared", *inputs, f"-Wl,-soname,{soname},--version-script,{script},-Bsymbolic", "-ldl",
                    "-lpthread", "-o", soname)
        return project / soname


def link_library(project, output, objects, runtime_library, *options, static=False):
    """With `static`, as a user whose runtime is linked statically must."""
    (project / output).parent.mkdir(exist_ok=True)
    project.run("c++", "-shared", *objects, runtime_library, f"-Wl,-rpath,{runtime_library.parent}", *options,
                *(flags("kiln-shrink") if static else []), "-ldl", "-lrt", "-lpthread", "-o", output)
    return project / output


def shrink(path, *options, folder="shrunk"):
    output = path.parent / folder / path.name
    output.parent.mkdir(exist_ok=True)
    run("kiln", "shrink", path, "-o", output, *options)
    return output


def steps_program(project):
    project.run("cc", "-D_GNU_SOURCE", SOURCES / "steps.c", "-ldl", "-o", "steps")
    return project / "steps"


def damage_image(shrunk, original_image):
    """A copy of a library that was shrunk with `--compress none`, in which one byte of an image differs."""
    folder = shutil.copytree(shrunk.parent, shrunk.parent.with_name("damaged"))
    contents = bytearray(shrunk.read_bytes())
    contents[contents.index(original_image) + len(original_image) // 2] ^= 1
    (folder / shrunk.name).write_bytes(contents)
    return folder / shrunk.name
