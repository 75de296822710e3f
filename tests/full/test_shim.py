"""A shrunk library behaves as the untouched one does, on doubles of cudart and HIP and on the real runtimes."""

import re
import shutil

import pytest

from harness import Project, cuda_root, need, run
from shim_programs import CUDA_TARGETS, SCENARIOS, SOURCES, Runtime, damage_image, link_library, shrink, steps_program
from stub_programs import flags, needed, real_hip

DEVICES = {"cuda": "sm_86", "hip": "gfx90a:sramecc+:xnack-"}
EVERY_IMAGE = {"cuda": {"sm_80", "sm_86", "compute_80", "sm_90", "sm_90a"},
               "hip": {"host", "gfx1030", "gfx90a:xnack+", "gfx90a:xnack-"}}


class Outcome:
    def __init__(self, output):
        self.output, lines = output, output.splitlines()
        self.results = [line for line in lines if not line.startswith("double:")]
        self.registered = [set(line.split()[2:]) for line in lines if line.startswith("double: registered")]
        self.unregistered = lines.count("double: unregistered")
        self.values = [tuple(map(int, found)) for found in re.findall(r"^error (\d+), value (\d+)", output, re.M)]
        self.images = re.findall(r" uses \S+ from (\S+)", output)
        self.copies = re.findall(r"^(\S+): .* uses ", output, re.M)


class Build:
    """The test library for one runtime: modules 1 and 2, and one with a managed variable."""

    def __init__(self, project, name):
        self.project, self.runtime, self.vendor = project, Runtime(name), Runtime(name).vendor
        self.modules = [self.runtime.module(project, number) for number in (1, 2, "managed")]
        self.scenarios = self.runtime.scenarios(project)
        self.objects = [*self.modules, self.scenarios]
        self.double_object = self.runtime.double_object(project)
        self.double = self.runtime.double(project, self.double_object)
        self.steps = steps_program(project)
        self.shared = self.link("shared/lib.so")
        self.static = self.link("static/lib.so", runtime=self.double_object, static=True)
        self.shrunk = {library: shrink(library) for library in (self.shared, self.static)}

    def link(self, output, *options, objects=None, runtime=None, static=False):
        return link_library(self.project, output, objects or self.objects, runtime or self.double, *options, static=static)

    def run(self, *command, devices=None, **env):
        return Outcome(run(*command, env={"DOUBLE_DEVICES": DEVICES[self.vendor] if devices is None else devices, **env}))

    def compare(self, *steps, untouched=None, shrunk=None, **options):
        """Returns the shrunk library's outcome, which is checked against the untouched one's."""
        untouched = untouched or self.shared
        before, after = (self.run(self.steps, f"open={library}", *(step.format(library) for step in steps), **options)
                         for library in (untouched, shrunk or self.shrunk[untouched]))
        assert sorted(after.results) == sorted(before.results) and after.values
        return after


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    made = {}

    def get(name):
        if name not in made:
            made[name] = Build(Project(tmp_path_factory.mktemp(name) / "project"), name)
        return made[name]
    return get


@pytest.fixture(params=["cuda12", "cuda13", "hip5"])
def build(request, builds):
    return builds(request.param)


@pytest.fixture(params=["cuda12", "cuda13"])
def cuda(request, builds):
    return builds(request.param)


@pytest.mark.parametrize("form", ["shared", "static"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_each_first_use_gives_what_it_did(build, form, scenario):
    outcome = build.compare(scenario, untouched=getattr(build, form))
    assert {error for error, _ in outcome.values} == {98 if scenario == "no_kernel" else 0}
    woken = {"no_kernel": 0, "managed": 0, "attribute": 2, "forked": 2, "beside_a_busy_thread": 2}.get(scenario, 1)
    if (build.runtime.name, form) == ("cuda12", "static"):
        woken = 2
    assert len(outcome.registered) == 1 + woken


def test_only_a_module_with_a_managed_variable_is_registered_at_start_and_no_driver_is_started(build):
    """CUDA 12's static runtime takes no module later, so it gets all three."""
    for library, count in (build.shared, 1), (build.static, 3 if build.runtime.name == "cuda12" else 1):
        outcome = build.run(build.steps, f"open={build.shrunk[library]}")
        assert outcome.registered == [EVERY_IMAGE[build.vendor]] * count and outcome.unregistered == count
        assert "double: started" not in outcome.output


def test_a_binary_with_the_static_shim_is_as_it_was_until_it_is_shrunk(build):
    plain = build.link("plain/lib.so", runtime=build.double_object)
    assert build.run(build.steps, f"open={build.static}", "attribute").output == \
        build.run(build.steps, f"open={plain}", "attribute").output
    assert needed(build.shrunk[build.static]) == needed(build.static)


def test_the_first_registration_of_a_kernel_wins_whichever_module_wakes_first(build):
    first = build.compare("address").results[0].split()[-2]
    outcome = build.compare("other_module", "repeated", "attribute")
    assert {line.split()[-2] for line in outcome.results if "repeated" in line} == {first}
    assert outcome.values[-1] == (0, 60000)


@pytest.mark.parametrize("devices, env, used, decoded", [
    ("sm_80", {}, ["sm_80"], {"sm_80"}),
    ("sm_89", {}, ["sm_86"], {"sm_86"}),
    ("sm_90", {}, ["sm_90a"], {"sm_90", "sm_90a"}),
    ("sm_120", {}, ["compute_80"], {"compute_80"}),
    ("sm_87", {}, ["sm_86"], {"sm_86", "compute_80"}),
    ("sm_80 sm_86 sm_120", {}, ["sm_80", "sm_86", "compute_80"], {"sm_80", "sm_86", "compute_80"}),
    ("sm_86", {"CUDA_FORCE_PTX_JIT": 1}, ["compute_80"], {"sm_86", "compute_80"}),
    ("sm_75", {}, [], EVERY_IMAGE["cuda"]),
])
def test_cudart_gets_the_images_that_it_might_take(cuda, devices, env, used, decoded):
    outcome = cuda.compare("each_device", devices=devices, **env)
    assert outcome.images == used and outcome.registered[1:] == [decoded]
    assert {error for error, _ in outcome.values} == {0 if used else 209}


@pytest.mark.parametrize("headers", ["hip5", "hip7"])
@pytest.mark.parametrize("devices, used", [
    ("gfx90a:sramecc+:xnack+", ["gfx90a:xnack+"]),
    ("gfx1030 gfx90a:sramecc-:xnack-", ["gfx1030", "gfx90a:xnack-"]),
    ("gfx1100", []),
])
def test_hip_gets_the_code_objects_that_it_might_take(builds, project, headers, devices, used):
    hip, runtime = builds("hip5"), Runtime(headers)
    double = runtime.double(project, runtime.double_object(project), soname=hip.double.name)
    outcome = hip.compare("each_device", devices=devices, LD_LIBRARY_PATH=double.parent)
    assert outcome.images == used
    assert outcome.registered[1:] == [{"host", *used} if used else EVERY_IMAGE["hip"]]


def test_the_visible_devices_may_be_set_after_the_library_is_loaded(cuda):
    outcome = cuda.compare("CUDA_VISIBLE_DEVICES=1", "chevrons", devices="sm_80 sm_86")
    assert outcome.registered[1:] == [{"sm_86"}]


def test_eager_loading_wakes_every_module_at_the_first_use(build):
    outcome = build.compare("chevrons", CUDA_MODULE_LOADING="EAGER", HIP_ENABLE_DEFERRED_LOADING=0)
    assert len(outcome.registered) == 3 and outcome.registered[1] == outcome.registered[2] != EVERY_IMAGE[build.vendor]
    assert outcome.output.rindex("double: registered") < outcome.output.index(" uses ")


def test_every_module_is_registered_at_start_on_request(build):
    for library, env in (shrink(build.shared, "--eager", folder="eager"), {}), (build.shrunk[build.shared], {"KILN_EAGER": 1}):
        assert build.run(build.steps, f"open={library}", **env).registered == [EVERY_IMAGE[build.vendor]] * 3
        build.compare("attribute", shrunk=library, **env)


def test_with_no_device_nothing_is_decoded(build):
    outcome = build.compare("chevrons", "copy_to_symbol", devices="")
    assert outcome.values == [(100, 0)] * 2 and len(outcome.registered) == 1


def test_a_library_can_be_closed_and_opened_again(builds):
    """The version script hides the template kernels' unique symbols, which would keep the library loaded."""
    for build in map(builds, ("cuda12", "cuda13", "hip5")):
        script = build.project.write("closable.map", "{ global: chevrons; local: *; };")
        for static in False, True:
            library = build.link(f"closable{static}/lib.so", f"-Wl,--version-script,{script}", static=static)
            outcome = build.compare("chevrons", "close", "open={}", "chevrons", untouched=library, shrunk=shrink(library))
            assert len(outcome.registered) == outcome.unregistered == 4


def test_compressed_entries_come_back_as_nvcc_writes_plain_ones(cuda):
    module = cuda.runtime.module(cuda.project, 1, *CUDA_TARGETS, "-Xptxas", "-O2", "-Xfatbin", "-compress-all", output="compressed.o")
    library = shrink(cuda.link("compressed/lib.so", objects=[module, *cuda.objects[1:]]))
    assert cuda.compare("each_device", shrunk=library, devices="sm_86 sm_120").images == ["sm_86", "compute_80"]


@pytest.mark.parametrize("level", ["none", "fast", "smallest", "extreme"])
def test_the_shim_decodes_every_level(builds, tmp_path, level):
    for build in map(builds, ("cuda13", "hip5")):
        for library in build.shared, build.static:
            build.compare("chevrons", untouched=library, shrunk=shrink(library, "--compress", level, folder=level), KILN_CACHE=tmp_path)


def test_a_dropped_target_and_a_missing_side_file_give_the_runtimes_own_error(builds):
    cuda = builds("cuda13")
    pruned = shrink(cuda.shared, "--targets", "sm_86", folder="pruned")
    assert cuda.run(cuda.steps, f"open={pruned}", "each_device", devices="sm_86 sm_90").values == [(0, 0), (209, 0)]
    split = shrink(cuda.shared, "--targets", "sm_86 sm_90", "--beside", "hopper=sm_90*", folder="split")
    moved = shutil.move(split.parent, split.parent.with_name("moved")) / split.name
    assert cuda.run(cuda.steps, f"open={moved}", "each_device", devices="sm_86 sm_90").images == ["sm_86", "sm_90a"]
    (side_file,) = moved.parent.glob("**/*.kiln")
    side_file.unlink()
    outcome = cuda.run(cuda.steps, f"open={moved}", "each_device", devices="sm_86 sm_90", KILN_LOG=1)
    assert outcome.values == [(0, 0), (209, 0)] and f"{side_file}, which is missing" in outcome.output


def test_a_damaged_image_never_reaches_the_runtime(builds, tmp_path):
    cuda = builds("cuda13")
    whole = shrink(cuda.shared, "--compress", "none", folder="whole")
    run("kiln", "extract", whole, "-o", tmp_path)
    (image,) = (path.read_bytes() for path in tmp_path.glob("**/*sm_86*") if path.is_file() and b"own_1" in path.read_bytes())
    damaged = damage_image(whole, image)
    outcome = cuda.run(cuda.steps, f"open={damaged}", "chevrons", "address", "other_module", KILN_LOG=1)
    assert outcome.values == [(98, 0), (98, 0), (0, 0)] and len(outcome.registered) == 2 and "damaged" in outcome.output
    assert "damaged" not in cuda.run(cuda.steps, f"open={damaged}", "chevrons").output
    outcome = cuda.run(cuda.steps, f"open={damaged}", "each_device", devices="sm_90", KILN_EAGER=1)
    assert outcome.values == [(0, 0)] and outcome.registered[0] == EVERY_IMAGE["cuda"] - {"sm_86"}


@pytest.mark.parametrize("binding", [{}, {"BIND_LAZILY": 1}])
@pytest.mark.parametrize("scope", ["open", "global"])
def test_each_library_reaches_its_own_copy_of_the_runtime(build, scope, binding):
    """A copy in the global scope serves them both, as PyTorch's serves torchvision."""
    script = build.project.write("private.map", "{ global: chevrons; handle; no_kernel; local: *; };")
    copies = [build.runtime.soname.replace(".so", f"-{tag}.so") for tag in "ab"]
    untouched = [build.link(f"{copy}.d/lib{number}.so", f"-Wl,--version-script,{script}",
                            runtime=build.runtime.double(build.project, build.double_object, soname=copy))
                 for number, copy in enumerate(copies)]
    outcomes = [build.run(build.steps, f"{scope}={a}", "chevrons", f"open={b}", "chevrons", "handle", "no_kernel",
                          f"open={a}", "handle", "no_kernel", **binding) for a, b in (untouched, map(shrink, untouched))]
    assert outcomes[1].results == outcomes[0].results
    assert set(outcomes[1].copies) == set(copies if scope == "open" else copies[:1])


@pytest.mark.parametrize("binding", [{}, {"BIND_LAZILY": 1}])
def test_a_global_cudart_of_another_major_version_is_passed_over(builds, binding):
    cuda = builds("cuda12")
    outcome = cuda.run(cuda.steps, f"global={builds('cuda13').double}", f"open={cuda.shrunk[cuda.shared]}", "chevrons",
                       "address", **binding)
    assert outcome.copies == ["libcudart.so.12"] * 2 and outcome.values == [(0, 0)] * 2


@pytest.mark.parametrize("binding", [{}, {"BIND_LAZILY": 1}])
def test_a_preloaded_replacement_with_no_symbol_versions_gets_every_call(build, project, binding):
    replacement = project / build.runtime.soname.replace(".so", "-replacement.so")
    project.run("cc", "-shared", build.double_object, "-o", replacement)
    assert build.compare("chevrons", "occupancy", LD_PRELOAD=replacement, **binding).copies == [replacement.name] * 2


def test_the_shims_of_two_versions_share_a_process(builds, project):
    """The other version is this one under new names. "kjKn" has the hash of "kiln" in a symbol table."""
    cuda = builds("cuda13")
    ours = cuda.shrunk[cuda.shared]
    (shim,) = ours.parent.glob("libkiln-shim-*")
    prefix = shim.stem.replace("libkiln-shim-", "kiln").encode() + b"_"
    script = project.write("private.map", "{ global: chevrons; local: *; };")
    theirs = shrink(cuda.link("older/older.so", f"-Wl,--version-script,{script}"))
    for path in theirs, shim:
        contents = path.read_bytes().replace(prefix, b"kjKn" + prefix[4:]).replace(b"libkiln-shim", b"libkjKn-shim")
        project.write(path.name.replace("kiln", "kjKn"), contents)
    outcome = cuda.run(cuda.steps, f"global={ours}", "address", f"open={project / theirs.name}", "chevrons", LD_DEBUG="files")
    assert outcome.values == [(0, 0)] * 2 and len(set(re.findall(r"calling init: .*/(lib\w+-shim)", outcome.output))) == 2


def test_a_preloaded_tracer_still_sees_the_launches(builds, project):
    project.write("tracer.c", '#include <stdio.h>\nint cudaLaunchKernel(void) { dprintf(1, "traced\\n"); return 0; }')
    project.run("cc", "-shared", "-fPIC", "tracer.c", "-o", "tracer.so")
    assert "traced" in builds("cuda13").compare("address", LD_PRELOAD=project / "tracer.so").results


@pytest.mark.parametrize("first", ["shrunk", "untouched"])
def test_a_shrunk_and_an_untouched_library_share_a_template_kernel(build, first):
    one = shrink(build.link("one/libone.so", "-Wl,-soname,libone.so", objects=build.modules[:1]))
    two = build.link("two/libtwo.so", objects=build.modules[1:])
    libraries = [one, two] if first == "shrunk" else [two, one]
    user = build.link(f"{first}/user.so", f"-Wl,-rpath,{one.parent}", objects=[build.scenarios, *libraries])
    outcome = build.run(build.steps, f"open={user}", "repeated", "attribute")
    assert [error for error, _ in outcome.values] == [0] * 4 and outcome.values[-1] == (0, 60000)


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("options", [["-Wl,-z,lazy"], ["-Wl,-z,now,-z,relro"], ["-no-pie"]])
def test_an_untouched_program_can_launch_a_shrunk_librarys_kernels(build, options, static):
    untouched = build.link("exported/libkernels.so", "-Wl,-soname,libkernels.so", objects=build.modules, static=static)
    build.project.run("c++", "-xc", "-D_GNU_SOURCE", SOURCES / "steps.c", "-xnone", build.scenarios, untouched, build.double,
                      f"-Wl,-rpath,{build.project.path}", "-rdynamic", *options, "-o", "program")
    before, after = (build.run(build.project / "program", "occupancy", "copy_to_symbol", "graph_node", LD_LIBRARY_PATH=library.parent)
                     for library in (untouched, shrink(untouched)))
    assert after.results == before.results and len(after.images) == 4 and len(after.registered) == 2


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_the_static_shim_suits_each_linker_and_exports_nothing(builds, linker):
    cuda = builds("cuda13")
    need(f"ld.{linker}")
    archive = cuda.project / "libdouble.a"
    cuda.project.run("ar", "rcs", archive, cuda.double_object)
    library = cuda.link(f"{linker}/lib.so", f"-fuse-ld={linker}", "-s", "-Wl,--gc-sections,-z,defs,-z,text", runtime=archive, static=True)
    assert not re.search("kiln|wrap|ZSTD_d", run("nm", "-D", "--defined-only", library))
    assert len(cuda.compare("beside_a_busy_thread", untouched=library, shrunk=shrink(library)).registered) == 3


def test_the_static_shim_links_with_the_hip_stubs(builds):
    hip = builds("hip5")
    library = hip.project / "stubbed.so"
    hip.project.run("c++", "-shared", *hip.objects, *flags("kiln-shrink", "kiln-hip"), "-o", library)
    shrunk = shrink(library)
    assert not any("amdhip" in name for name in needed(shrunk))
    outcome = hip.compare("chevrons", "copy_to_symbol", untouched=library, shrunk=shrunk, KILN_HIP_LIBRARY=hip.double)
    assert outcome.images == ["gfx90a:xnack-"] * 3 and outcome.registered[1:] == [{"host", "gfx90a:xnack-"}]
    assert hip.compare("chevrons", untouched=library, shrunk=shrunk, KILN_HIP_LIBRARY="/absent").values == [(100, 0)]


@pytest.mark.parametrize("kind", ["libcudart.so.{}", "libcudart_static.a"])
def test_the_real_cudart_answers_as_before(cuda, kind):
    folder = cuda_root() if cuda.runtime.major == 13 else cuda.runtime.root
    runtime = need(*folder.glob(f"lib*/{kind.format(cuda.runtime.major)}"), folder / "lib" / kind)
    library = cuda.link(f"real-{runtime.name}/lib.so", runtime=runtime, static=kind.endswith(".a"))
    outcome = cuda.compare("chevrons", "copy_to_symbol", "graph_node", "occupancy", "forked", untouched=library,
                           shrunk=shrink(library), CUDA_VISIBLE_DEVICES="")
    assert len(outcome.values) == 6 and all(error for error, _ in outcome.values)


@pytest.mark.parametrize("eager", [0, 1])
@pytest.mark.parametrize("version", [5, 6])
def test_the_real_hip_runtime_answers_as_before(builds, version, eager):
    """With no device, HIP itself dies of a managed variable, so that module stays out."""
    hip = builds("hip5")
    hip.project.write("unmanaged.c", "int count_managed(void) { return 0; }")
    library = hip.link(f"real-{version}/lib.so", objects=[*hip.modules[:2], hip.scenarios, "-xc", "unmanaged.c", "-xnone"],
                       runtime=real_hip(version))
    outcome = hip.compare("chevrons", "occupancy", untouched=library, shrunk=shrink(library), KILN_EAGER=eager, HIP_VISIBLE_DEVICES=-1)
    assert len(outcome.values) == 2 and all(error for error, _ in outcome.values)


def test_clangs_own_reader_takes_the_bundle_that_hip_gets(builds, project):
    hip = builds("hip5")
    project.write("dump.c", """#include <stdio.h>
void *__hipRegisterFatBinary(const char **wrapper) {
    const unsigned long *table = (const unsigned long *)(wrapper[1] + 24);
    const char *entry = (const char *)(table + 1);
    unsigned long end = 0, fields[3];
    for (unsigned long i = 0; i < *table; i++, entry += sizeof fields + fields[2]) {
        __builtin_memcpy(fields, entry, sizeof fields);
        end = fields[0] + fields[1];
    }
    FILE *out = fopen("bundle", "w");
    fwrite(wrapper[1], 1, end, out);
    fclose(out);
    return wrapper;
}""")
    project.run("cc", "-shared", "-fPIC", "dump.c", "-o", "dump.so")
    code_objects = []
    for library, env in (hip.shared, {}), (hip.shrunk[hip.shared], {"KILN_EAGER": 1}):
        project.run(hip.steps, f"open={library}", env={"LD_PRELOAD": project / "dump.so", **env})
        project.run(need("clang-offload-bundler-19"), "--unbundle", "--type=o", "--input=bundle", "--output=code",
                    "--targets=hipv4-amdgcn-amd-amdhsa--gfx1030")
        code_objects.append((project / "code").read_bytes())
    assert code_objects[0] == code_objects[1] and code_objects[0].startswith(b"\x7fELF")


def test_cmake_links_the_shim_and_shrinks(builds, project, prefix):
    cuda = builds("cuda13")
    project.write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(kiln REQUIRED)
add_library(kernels SHARED {" ".join(map(str, [*cuda.objects, cuda.double_object]))})
set_target_properties(kernels PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(kernels m)
kiln_shrink(kernels COMPRESS fast TARGETS sm_80 sm_86)
install(TARGETS kernels)
if(MISTAKE)
  add_library(archive STATIC {cuda.scenarios})
  kiln_shrink(archive)
endif()
""")
    project.run(need("cmake"), "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    project.run("cmake", "--build", "build")
    project.run("cmake", "--install", "build", "--prefix", project / "installed", "--strip")
    outcome = cuda.compare("chevrons", untouched=cuda.static, shrunk=project / "installed/lib/libkernels.so")
    assert outcome.registered == [{"sm_80", "sm_86"}, {"sm_86"}]
    assert "is not linked by itself" in project.run("cmake", "-B", "build", "-DMISTAKE=1", status="fail")
