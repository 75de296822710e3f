"""Containers as the vendors' tools write them, and as those tools take them apart."""

import hashlib
import re
import struct
import tempfile
from pathlib import Path

from harness import TOOLS, need, run

PTX = """// fatbinary 12 drops the first line.
.version 8.8
.target {target}
.address_size 64
.visible .entry {name}(.param .u64 out, .param .{kind} value) {{
    .reg .b64 %a; .reg .b32 %v;
    ld.param.u64 %a, [out]; ld.param.u32 %v, [value]; st.u32 [%a], %v; ret;
}}
"""
IR = """target triple = "amdgcn-amd-amdhsa"
@note = addrspace(1) global [{size} x i8] c"{note}"
define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %value) #0 {{
  store i32 %value, ptr addrspace(1) %out
  ret void
}}
attributes #0 = {{ nounwind {attributes} }}
"""
AMD_ID = "hipv4-amdgcn-amd-amdhsa--"


def nvidia(tool, toolkit="cuda13"):
    return need(TOOLS / toolkit / "bin" / tool)


def ir(name="put", note="plain", attributes=""):
    return IR.format(name=name, note=note, size=len(note), attributes=attributes)


def image(project, target, name="put", kind="u32", toolkit="cuda13", version=5, note="plain"):
    """A cubin, PTX or code object, whose one kernel stores its second argument."""
    path = project / f"{name}.{target.replace(':', '_')}.{kind}"
    if target.startswith("gfx"):
        project.run(need("clang-19"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib",
                    f"-mcode-object-version={version}", project.write("in.ll", ir(name, note)), "-o", path)
        return path
    text = PTX.format(target=target.replace("compute", "sm"), name=name, kind=kind)
    if target.startswith("compute"):
        return project.write(path.name, text)
    project.run(nvidia("ptxas", toolkit), f"-arch={target}", project.write("in.ptx", text), "-o", path)
    return path


def fatbin(project, output, images, *options, toolkit="cuda13"):
    """`images` is pairs of a target and a file."""
    specs = [f"--image3=kind={'elf' if target.startswith('sm') else 'ptx'},sm={target.split('_')[1]},file={path}"
             for target, path in images]
    project.run(nvidia("fatbinary", toolkit), "-64", f"--create={output}", *options, *specs)
    return project / output


def bundle(project, output, images, *options):
    ids = ",".join(["host-x86_64-unknown-linux-gnu", *(AMD_ID + target for target, _ in images)])
    project.run(need("clang-offload-bundler-19"), "--type=o", f"--targets={ids}", "--input=/dev/null",
                *(f"--input={path}" for _, path in images), f"--output={output}", *options)
    return project / output


def unbundle(path, target):
    output = path.with_name("unbundled")
    run(need("clang-offload-bundler-19"), "--unbundle", "--type=o", f"--targets={AMD_ID}{target}",
        f"--input={path}", f"--output={output}")
    return output.read_bytes()


def compressed_bundle(version, method, plain, stored):
    """clang 19 writes version 2 with zstd only; the other headers are put around a stream here."""
    sizes = {1: struct.pack("<I", len(plain)), 2: struct.pack("<II", 24 + len(stored), len(plain)),
             3: struct.pack("<QQ", 32 + len(stored), len(plain))}[version]
    return b"CCOB" + struct.pack("<HH", version, method) + sizes + hashlib.md5(plain).digest()[:8] + stored


def cuobjdump_images(path, toolkit="cuda13"):
    """Every cubin and PTX that cuobjdump takes out of a file."""
    with tempfile.TemporaryDirectory() as folder:
        for option in ("-xelf", "-xptx"):
            run(nvidia("cuobjdump", toolkit), option, "all", path, cwd=folder)
        return sorted(file.read_bytes() for file in Path(folder).iterdir())


def cuobjdump_targets(path):
    return re.findall(r"^arch = (\w+)", run(nvidia("cuobjdump"), path), re.M)


def extracted(path):
    """What `kiln extract` gives, by "<module>.<target>"."""
    with tempfile.TemporaryDirectory() as folder:
        run("kiln", "extract", path, "-o", folder)
        return {file.stem: file.read_bytes() for file in Path(folder).iterdir()}
