"""Each option in nvcc's and clang's help, beside what `nvcc --dryrun` and `clang -###` do with it."""

import re
import shlex
import subprocess
from collections import Counter

import pytest

from harness import ROOT, TOOLS, fill, need, run
from macro_checks import CHECKS, FLAGS

PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n"
LLVM = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() { ret void }\n'

# Stands in for each tool that a step runs, since most of these flags would not build together.
RECORDER = """#!/usr/bin/env python3
import re, shlex, subprocess, sys
words = sys.argv[1:]
open("commands", "a").write(shlex.join(words) + "\\n")
tool, output = words[0].rsplit("/", 1)[-1], words[words.index("-o") + 1]
inputs = [word for word in words if re.search(r"\\.(ptx|cubin|ll|bc|o)$", word) and word != output]
if tool == "nvcc":
    open(output, "w").write(open("canned.ptx").read())
    if "-MF" in words:
        open(words[words.index("-MF") + 1], "w").write("out: k.cu")
elif tool == "ptxas":
    sys.exit(subprocess.call([words[0], "-arch=sm_80", "-c", *inputs, "-o", output]))
else:
    sys.exit("the recorder stops here")
"""

# Options that kiln replaces with its own work, and so passes to no tool: in silence, and with a warning.
NVCC_SILENT = """--generate-dependencies --generate-nonsystem-dependencies --generate-dependencies-with-compile
    --generate-nonsystem-dependencies-with-compile --dependency-output --generate-dependency-targets
    --dependency-target-name --threads --jobserver""".split()
NVCC_REPORTED = """--cuda --cubin --fatbin --ptx --optix-ir --ltoir --preprocess --compile --device-c --device-w
    --device-link --link --lib --run --output-file --output-directory --dlink-time-opt --lto --gen-opt-lto --x --dryrun
    --fdevice-syntax-only --clean-targets --gpu-architecture --gpu-code --generate-code --list-gpu-code --list-gpu-arch
    --help --version""".split()
NVCC_VALUES = {
    "--compiler-bindir": "g++", "--ptxas-options": "-dlcm=cg", "--nvlink-options": "--extra-warnings",
    "--compiler-options": "-fPIC", "--optimization-info": "inline", "--dopt": "on", "--Ofast-compile": "min",
    "--maxrregcount": "32", "--Werror": "all-warnings", "--sanitize": "memcheck", "--options-file": "options",
    "--define-macro": "A=1", "--undefine-macro": "B", "--compress-mode": "size", "--relocatable-device-code": "true",
    "--keep-dir": ".", "--input-drive-prefix": "/c/", "--dependency-drive-prefix": "/c/", "--drive-prefix": "/c/",
    "--qpp-config": "1", "--entries": "k", "--pre-include": "stddef.h", "--std": "c++20",
    "--archiver-binary": "ar", "--host-linker-script": "gen-lcs", "--target-directory": "x86_64-linux",
}


def nvcc_options(nvcc):
    """Each option as the words [long name, value], and again by its short name."""
    found = {}
    for name, value, short in re.findall(r"^(--\S+) +(.*?) *\((-\S+)\) *$", run(nvcc, "--help"), re.M):
        choices = re.match(r"\{(.*)\}", value)
        value = NVCC_VALUES.get(name) or (choices[1].split("|")[-1] if choices else value and "2")
        found[name] = ([name, value], [short, value]) if value else ([name], [short])
    return found


def dry_run(project, *command):
    """Each tool's first command as a bag of words, less temporary files. None if nvcc refuses."""
    done = subprocess.run([*map(str, command), "--dryrun"], cwd=project.path, capture_output=True, text=True, check=False)
    assert done.returncode >= 0
    tools = {}
    for line in re.findall(r"^#\$ (?![A-Z_]+=)(.*)$", done.stderr, re.M):
        words = shlex.split(line)
        tool = "preprocessor" if "-E" in words else words[0].rsplit("/", 1)[-1]
        tools.setdefault(tool, bag(words[1:]))
    return tools if done.returncode == 0 else None


def bag(words):
    return Counter(word for word in words if not re.search(r"tmpxft|kiln-tmp|^--register-link|\.(ptx|cubin|ii|o|c|module_id)$", word))


def recorded(project, *settings):
    project.write("record", RECORDER).chmod(0o755)
    project.write("commands", "")
    output = project.make("kernels", "-k", "-j1", "KILN_LAUNCHER=./record", *settings, status="fail")
    assert "the recorder stops here" in output, output
    commands = {}
    for words in map(shlex.split, (project / "commands").read_text().splitlines()):
        commands.setdefault(words[0].rsplit("/", 1)[-1], words)
    return output, commands


def without_depfile(words):
    return [word for word in words if word not in ("-MD", "-MF") and not word.endswith(".d")]


def in_groups(options, accepted):
    """As few groups as a first fit gives, each of which the driver accepts as a whole."""
    groups = []
    for option in options:
        group = next((group for group in groups if accepted(group + option)), None)
        if group is not None:
            group += option
        elif accepted(option):
            groups.append(list(option))
    return groups


@pytest.mark.parametrize("toolkit, spelling", [("cuda13", 0), ("cuda12", 1)])
def test_each_of_nvccs_options_reaches_the_tools_that_nvcc_gives_it_to(project, toolkit, spelling):
    nvcc = need(TOOLS / toolkit / "bin/nvcc")
    options = {name: spellings[spelling] for name, spellings in nvcc_options(nvcc).items()}
    project.write("canned.ptx", PTX)
    project.write("options", "-Xptxas -O1 -DFROM_FILE")
    project.library({"k.cu": fill("k")}, "sm_80", f"NVCC := {nvcc}\ndemo.relocatable := k.cu")
    front = [nvcc, "-ptx", "-x", "cu", "-arch=compute_80", "-rdc=true", "k.cu"]
    assemble = [nvcc, "-cubin", "-arch=sm_80", "-rdc=true", "k.cu"]
    link = [nvcc, "-dlink", "-arch=sm_80", "k.o"]
    _, plain = recorded(project)

    own = [words for name, words in options.items() if name in NVCC_SILENT + NVCC_REPORTED]
    output, commands = recorded(project, "demo.cuda_flags=" + shlex.join(sum(own, [])), "KILN_BUILD=own")
    assert re.findall(r"ignoring (.*?):", output) == [shlex.join(words) for name, words in options.items() if name in NVCC_REPORTED]
    assert [len(commands[tool]) for tool in plain] == [len(words) for words in plain.values()]

    passed = [words for words in options.values() if words not in own]
    groups = in_groups(passed, lambda flags: all(dry_run(project, *route, *flags) for route in (assemble, link)))
    untested = [words for words in passed if not any(words[0] in group for group in groups)]
    assert len(passed) > 85 and len(untested) < 8, untested
    for flags in groups:
        output, commands = recorded(project, "demo.cuda_flags=" + shlex.join(flags))
        assert "warning" not in output
        for tool in ("preprocessor", "cicc"):
            theirs = dry_run(project, *front, *flags)[tool] - dry_run(project, *front)[tool]
            ours = dry_run(project, *without_depfile(commands["nvcc"]))[tool] - dry_run(project, *without_depfile(plain["nvcc"]))[tool]
            assert ours == theirs, tool
        for tool, route in (("ptxas", assemble), ("nvlink", link)):
            theirs = dry_run(project, *route, *flags)[tool] - dry_run(project, *route)[tool]
            ours = bag(commands[tool][1:]) - bag(plain[tool][1:])
            del theirs["g++"]  # nvlink's host compiler is for a host object, which kiln does not make
            for word in [word for word in ours if word.startswith(f"-L{TOOLS}")] + ["--compile-only"]:
                del ours[word]
            assert +ours == +theirs, tool


# Options that ask for another kind of output, or another processor.
NO_COMPILATION = re.compile(r"--?(print|help|version|dump|mcpu|target|emit-|extract-api|analyze$|module-file-info|verify-pch"
                            r"|rewrite-|precompile|migrate|fmodule-header)")
# What clang also hands to a run on IR, where only a parser of source would look at it. "1" is a value.
FOR_THE_PARSER = {"-std=1", "--vfsoverlay", "-fdebug-compilation-dir=1", "-fmodules-user-build-path", "-fobjc-arc-exceptions", "-load", "1"}


def jobs(*command):
    """The errors of `clang -###`, and the words of its job for the device."""
    done = subprocess.run([*map(str, command), "-###"], capture_output=True, text=True, errors="replace", check=False)
    lines = [shlex.split(line) for line in done.stderr.splitlines() if line.startswith(' "') and '"-cc1"' in line]
    errors = re.findall(r"error: .*", done.stderr) or (["no single job"] if len(lines) != 1 else [])
    return errors, {word for word in lines[0][1:] if not re.search(r"\.(o|s|su|stats)$", word)} if lines else set()


def clang_options(clang):
    found = []
    for name, value in re.findall(r"^  (-[-\w+]+=?) ?(<[^>]*>)?(?: |$)", run(clang, "--help"), re.M):
        found.append([name + "1"] if name.endswith("=") else [name, "1"] if value else [name])
    return found


def accepted_groups(options, errors_of):
    """Halves a group until clang accepts it."""
    errors = errors_of(sum(options, []))
    if not errors:
        return [options]
    blamed = [option for option in options if any(f"'{option[0]}'" in error or f"'{option[0].rstrip('1')}'" in error for error in errors)]
    if blamed:
        return accepted_groups([option for option in options if option not in blamed], errors_of)
    half = len(options) // 2
    return accepted_groups(options[:half], errors_of) + accepted_groups(options[half:], errors_of) if half else []


def test_the_back_end_gets_what_clangs_device_job_would_and_no_more(project, monkeypatch):
    """kiln's back end runs on IR. Of all that clang's one job for the device would get, it must get what
    a run on IR can be given, and nothing that only the host's job would get."""
    clang = need("clang-19")
    monkeypatch.chdir(project.path)
    project.library({"k.ll": LLVM}, "gfx942", f"KILN_CLANG := {clang}")
    source = [clang, "-x", "hip", "--offload-arch=gfx942", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-fuse-cuid=none",
              "-O3", "-c", "/dev/null"]
    whole = [clang, "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O3", "-c", "-x", "ir", "/dev/null"]
    options = [option for option in clang_options(clang) if not NO_COMPILATION.match(option[0])]
    groups = [group for start in range(0, len(options), 150)
              for group in accepted_groups(options[start:start + 150], lambda flags: jobs(*source, *flags)[0])]
    assert sum(map(len, groups)) > 700
    plain = jobs(*recorded(project)[1][clang.name])[1]
    lost, leaked = set(), set()
    for group in filter(None, groups):
        output, commands = recorded(project, "demo.hip_flags=" + shlex.join(sum(group, [])))
        reported = re.findall(r"ignoring (.*?):|warning: (.*) reaches only the front end", output)
        kept = sum((option for option in group if shlex.join(option) not in sum(reported, ())), [])
        errors, ours = jobs(*commands[clang.name])
        leaked.update(errors)
        device = jobs(*source, *kept)[1]
        possible = jobs(*whole, *kept)[1] - jobs(*whole)[1]
        lost |= (device - jobs(*source)[1]) & possible - ours - FOR_THE_PARSER
        leaked |= {word for word in ours - plain - device if "kiln-tmp" not in word and "k.ll" not in word}
    assert not lost and not leaked, f"lost: {sorted(lost)}; leaked: {sorted(leaked)}"


@pytest.mark.parametrize("compiler", ["clang-19", TOOLS / "clang23/bin/clang-23"])
def test_no_value_of_clangs_is_taken_for_an_option(project, compiler):
    """kiln would warn of each -c that it did not know for a value."""
    names = re.findall(r"^  (-[-\w+]+) <", run(need(compiler), "--help-hidden"), re.M)
    assert len(names) > 50
    project.library({"k.cu": fill("k")}, "host", "demo.host_flags := -E " + " ".join(f"{name} -c" for name in names))
    assert re.findall(r"ignoring (-c|-E):", project.make(status="fail")) == ["-E"]


def test_amds_linker_gets_its_flags_on_both_routes(project):
    project.library({"k.cu": fill("k")}, "gfx942", "demo.hip_flags := -O1 -Xarch_host -O0 -march=native "
                    "-Xoffload-linker --build-id -mllvm -amdgpu-early-inline-all=true")
    for settings, wanted in (([], "--build-id"), (["demo.relocatable=k.cu"], "-plugin-opt=-amdgpu-early-inline-all=true")):
        lines = project.make("kernels", "V=1", *settings).splitlines()
        assert all(wanted in line for line in lines if "ld.lld" in line)
        back_ends = [line for line in lines if "-x ir" in line]
        assert back_ends and all(" -O1 " in line and "-O0" not in line and "native" not in line for line in back_ends)
        project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
        assert "Build ID" in run("readelf", "-n", project / "out/k.gfx942.hsaco")


def test_nvrtc_takes_nvccs_spellings(project):
    nvcc = need(TOOLS / "cuda13/bin/nvcc")
    source = CHECKS + "static_assert(ONE + TWO == 3, \"\");\n" + fill("k")
    project.library({"k.cu": source}, "sm_80", f"NVCC := {nvcc}\ndemo.front_end := nvrtc\ndemo.flags := {FLAGS}\n"
                    "demo.cuda_flags := --std c++20 -O3 -t 4 --define-macro ONE=1,TWO=2 -Xcompiler -fPIC --maxrregcount 32")
    output = project.make("kernels", "V=1")
    assert "ignoring -Xcompiler -fPIC: NVRTC runs no host compiler" in output and re.search(r"ptxas .*-maxrregcount=32", output)


@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
def test_a_cubin_tells_whether_it_was_compiled_with_the_wait(project, toolkit):
    tools = need(TOOLS / toolkit / "bin/ptxas").parent
    project.write("ask.c", """#include "target.h"
#include <stdio.h>
int main(int argc, char **argv) {
    static char bytes[1 << 20];
    kiln_target target;
    size_t size = fread(bytes, 1, sizeof bytes, fopen(argv[argc - 1], "rb")), cuts = 0;
    if (!kiln_target_parse(argv[1], &target))
        return 1;
    for (size_t cut = 0; cut < 50; cut++)
        cuts += !target.ptx && kiln_target_can_overlap(&target, bytes, cut);
    return printf("%d %zu", kiln_target_can_overlap(&target, bytes, size), cuts) < 0;
}""")
    project.run("cc", f"-I{ROOT}/runtime/pack", "ask.c", ROOT / "runtime/pack/target.c", "-o", "ask")
    for compiled in (80, 90):
        project.write(f"{compiled}.ptx", PTX.replace("sm_80", f"sm_{compiled}").replace(" k(", f" k{compiled}("))
        assert project.run("./ask", f"compute_{compiled}", f"{compiled}.ptx") == f"{int(compiled == 90)} 0"
    for target in ("sm_90", "sm_120"):
        for compiled in (80, 90):
            project.run(tools / "ptxas", f"-arch={target}", f"{compiled}.ptx", "-o", "whole.cubin")
            project.run(tools / "ptxas", f"-arch={target}", "-c", f"{compiled}.ptx", "-o", f"{compiled}.cubin")
            assert project.run("./ask", target, "whole.cubin") == f"{int(compiled == 90)} 0"
        project.run(tools / "nvlink", f"-arch={target}", "90.cubin", "-o", "linked.cubin")
        assert project.run("./ask", target, "linked.cubin") == "1 0"
        for sources, waits in (("90.ptx", 1), ("90.ptx 80.ptx", 0), ("80.ptx 90.ptx", 0)):
            project.library({}, target, f"NVCC := {tools / 'nvcc'}")
            project.make("kernels", f"demo.sources={sources}", f"demo.relocatable={sources}")
            project.run("kiln", "extract", "build/embed/demo.kiln", "-o", f"{target} {sources}")
            (linked,) = (project / f"{target} {sources}").iterdir()
            assert project.run("./ask", target, linked) == f"{waits} 0"
