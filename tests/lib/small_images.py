"""One tiny kernel, as an image for any target."""

from harness import cuda_tool, need

PTX = """.version {version}
.target {target}
.address_size 64
.visible .entry k(.param .u8 a, .param .u64 b, .param .align 16 .b8 c[{size}]) {{ ret; }}
"""
IR = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k(i8 %a, i64 %b, <4 x i32> %c) { ret void }\n'


def image(project, target, name=None, ptxas=None, size=16):
    name = name or f"k.{target.replace(':', '_')}.bin"
    if target.startswith("gfx"):
        version = 6 if "generic" in target else 5
        project.run(need("clang-19"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mcode-object-version={version}",
                    "-nogpulib", project.write("source.ll", IR), "-o", name)
    elif target.startswith("compute"):
        project.write(name, PTX.format(version="8.8", target=target.replace("compute", "sm"), size=size))
    else:
        source = project.write("source.ptx", PTX.format(version="8.8", target=target, size=size))
        project.run(ptxas or cuda_tool("ptxas"), f"-arch={target}", source, "-o", name)
    return name
