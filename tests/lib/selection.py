"""The table of tests/data/selection.txt, and an image for each of its NVIDIA targets."""

import re
import subprocess

from harness import TESTS, cuda_tool, run

RUNS_ON = {image: line.split("->")[1].split()
           for line in (TESTS / "data/selection.txt").read_text().splitlines() if "->" in line and line[0] != "#"
           for image in line.split("->")[0].split()}


def toolkit_targets():
    """What the installed ptxas builds, which must all be in the table."""
    targets = sorted(set(re.findall(r"'((?:sm|compute)_\d+[af]?)'", run(cuda_tool("ptxas"), "--help"))))
    assert len(targets) > 20 and set(targets) <= set(RUNS_ON)
    return targets


def write_ptx(project, target):
    """Its kernel stores 42. CUDA 13 renamed sm_101, so its own targets need its own PTX version."""
    version = "9.0" if re.search("_(88|110)", target) else "8.8"
    return project.write(f"k.{target}.ptx", f""".version {version}\n.target sm_{target.split("_")[1]}\n.address_size 64
.visible .entry k(.param .u64 p) {{ .reg .b64 %a; ld.param.u64 %a, [p]; st.u32 [%a], 42; ret; }}\n""")


def image(project, target):
    path = write_ptx(project, target)
    if target.startswith("sm_"):
        project.run(cuda_tool("ptxas"), f"-arch={target}", path, "-o", path := path.with_suffix(".cubin"))
    return path


def refuses(project, reason, *command):
    """Whether the command fails for `reason`, a pattern. A crash or another error fails the test."""
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 or (done.returncode > 0 and re.search(reason, done.stderr)), f"{command}: {done}"
    return done.returncode != 0


def kiln_accepts(project, path, device):
    project.run("kiln", "pack", "--compress", "none", "-o", "k.kiln", path)
    return not refuses(project, "has no image of .k. that runs on", "kiln", "select", "k.kiln", device)
