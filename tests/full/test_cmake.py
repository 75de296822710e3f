"""kiln_add_library, under Ninja and Make."""

import json
import os
import re
import shutil

import pytest

from harness import NO_DRIVERS, TESTS, Project, cuda_tool, fill, inspect, need

GENERATORS = ["Ninja", "Unix Makefiles"]
APP = r"""#include "demo.h"
#include "expect.h"
int main(void) {
    kiln_device *device;
    kiln_launch_config one = {{1, 1, 1}, {1, 1, 1}, 0, NULL, NULL, 0};
    int value = 0;
    OK(demo_check());
    OK(kiln_device_open("host", &device));
    OK(demo_a(device, &one, &value));
    printf("%d\n", value);
}
"""
LINK_APP = f"add_executable(app app.c)\ntarget_include_directories(app PRIVATE {TESTS}/programs)\ntarget_link_libraries(app PRIVATE demo)\n"


def describe(project, body, languages="C"):
    need("cmake"), need("ninja")
    project.write("app.c", APP)
    project.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(p {languages})\nfind_package(kiln 0.1 REQUIRED)\n{body}")


def configure(project, *options, generator="Ninja", **more):
    return project.run("cmake", "-S", ".", "-B", "out", "-G", generator, *options, **more)


def build(project, *options, **more):
    return project.run("cmake", "--build", "out", "-j2", *options, **more)


def steps(output):
    """What kiln compiled, and what CMake compiled or linked for the program."""
    found = re.findall(r"COMPILE +(\S+)|(Building) C object|(Linking) C executable", output)
    return sorted("".join(groups) for groups in found)


def result(project, program="out/app"):
    return int(project.run(program, env=NO_DRIVERS))


@pytest.mark.parametrize("generator", GENERATORS)
def test_rebuilds_are_exact(tmp_path, generator):
    project = Project(tmp_path / "my project")
    project.write("a.cu", '#include "value.h"\n' + fill("a", "VALUE + EXTRA"))
    project.write("b.cu", fill("b"))
    project.write("my include/value.h", '#include "deep.h"\n')
    project.write("my include/deep.h", "#define VALUE 1\n")
    describe(project, """
add_library(inner INTERFACE)
target_include_directories(inner INTERFACE "my include")
target_compile_definitions(inner INTERFACE EXTRA=${EXTRA})
add_library(outer INTERFACE)
target_link_libraries(outer INTERFACE inner)
kiln_add_library(demo SOURCES a.cu b.cu TARGETS host)
target_link_libraries(demo PRIVATE outer)
""" + LINK_APP)
    configure(project, "-DEXTRA=10", generator=generator)

    def rebuilt(value):
        done = steps(build(project))
        assert result(project) == value
        again = build(project)
        assert not steps(again) and "EMBED" not in again and ("no work to do" in again or generator != "Ninja"), again
        return done

    assert rebuilt(11) == ["Building", "Linking", "a.cu", "b.cu"]
    project.write("my include/deep.h", "#define VALUE 2\n")
    assert rebuilt(12) == ["Linking", "a.cu"]
    project.write("b.cu", fill("b") + "// a comment\n")
    assert rebuilt(12) == ["b.cu"]
    project.write("b.cu", fill("renamed"))
    assert rebuilt(12) == ["Building", "Linking", "b.cu"]
    configure(project, generator=generator)
    assert rebuilt(12) == []
    configure(project, "-DEXTRA=20", generator=generator)
    assert rebuilt(22) == ["Linking", "a.cu", "b.cu"]
    project.write("my include/value.h", "#define VALUE 3\n")
    (project / "my include/deep.h").unlink()
    assert rebuilt(23) == ["Linking", "a.cu"]
    (project / "out/kiln/demo/embed/demo.h").unlink()
    assert "a.cu" not in rebuilt(23)
    project.write("b.cu", "\n\n__global__ void b() { oops; }\n")
    for _ in range(2):
        assert re.search(r"b\.cu:3:.*oops", build(project, status="fail"))


def test_a_new_tool_rebuilds_under_ninja(project):
    compiler = project.write("tools/c++", f'#!/bin/sh\nexec {need("c++")} "$@"\n')
    compiler.chmod(0o755)
    project.write("a.cu", fill("a"))
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS host)")
    configure(project, f"-DCXX={compiler}")
    build(project)
    assert "no work to do" in build(project)
    compiler.write_text(compiler.read_text() + "# release 2\n")
    assert steps(build(project)) == ["a.cu"]


def test_the_bytes_are_makes_and_values_stay_text(project):
    project.write("include/check.h", "#include <assert.h>\n__device__ inline void check(int n) { assert(n); }\n")
    source = '#include "check.h"\n__device__ int state;\n' + "__global__ void a(int *p) { check(++state); *p = sizeof(TEXT) + sizeof(TAG) + N; }\n"
    project.library({"src/a.cu": source}, "sm_80 compute_80 gfx90a host", r"""
hash := \#
demo.flags := -Iinclude '-DTEXT="a b $(hash)c"'
demo.cuda_flags := -lineinfo
demo.config := N=(1 << 4) TAG="it's"
demo.abi := v$$2
demo.exports := sta*
demo.compress := fast
demo.werror := 1
demo.split := 0""").make()
    describe(project, r"""
set(CMAKE_CUDA_ARCHITECTURES 80)
set(CMAKE_HIP_ARCHITECTURES gfx90a host)
kiln_add_library(demo SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/src/a.cu CUDA_FLAGS -lineinfo CONFIG "N=(1 << 4)" [[TAG="it's"]]
  ABI v$2 EXPORTS sta* COMPRESS fast WERROR SET split=0)
target_include_directories(demo PRIVATE include)
target_compile_definitions(demo PRIVATE [[TEXT="a b #c"]])
""" + LINK_APP, "C CXX")
    configure(project)
    build(project)
    for ours, theirs in [("kiln/demo/embed/demo.kiln", "demo.kiln"), ("kiln/demo/embed/demo.h", "demo.h"), ("libdemo.a", "libdemo.a")]:
        assert (project / "out" / ours).read_bytes() == (project / "build/embed" / theirs).read_bytes(), ours
    assert result(project) == 7 + 5 + 16
    assert not re.search("CMAKE_(CUDA|HIP)_COMPILER:", (project / "out/CMakeCache.txt").read_text())


@pytest.mark.parametrize("generator", GENERATORS)
def test_generated_files_a_subfolder_a_shared_library_and_install(project, generator):
    project.write("kernels/a.in", '#include "made.h"\nconsteval int two() { return 2; }\n' + fill("a", "MADE * two()"))
    project.write("kernels/made.in", "#define MADE 4\n")
    project.write("kernels/CMakeLists.txt", """
add_custom_command(OUTPUT a.cu COMMAND cp ${CMAKE_CURRENT_SOURCE_DIR}/a.in a.cu DEPENDS a.in)
add_custom_command(OUTPUT made/made.h COMMAND install -D ${CMAKE_CURRENT_SOURCE_DIR}/made.in made/made.h DEPENDS made.in)
add_custom_target(make_header DEPENDS made/made.h)
add_library(made INTERFACE)
add_dependencies(made make_header)
target_include_directories(made INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/made)
target_compile_features(made INTERFACE cxx_std_20)
kiln_add_library(demo SOURCES a.cu TARGETS host LINK_LIBRARIES made)
""")
    describe(project, f"""
add_subdirectory(kernels)
add_library(product SHARED app.c)
target_include_directories(product PRIVATE {TESTS}/programs)
target_link_libraries(product PRIVATE demo)
install(TARGETS demo product)
install(FILES $<TARGET_PROPERTY:demo,KILN_HEADER> $<TARGET_PROPERTY:demo,KILN_PACK> DESTINATION share)
""" + LINK_APP, "C CXX")
    configure(project, "-DCMAKE_INSTALL_LIBDIR=lib", generator=generator)
    build(project)
    assert result(project) == 8
    project.write("kernels/made.in", "#define MADE 5\n")
    build(project)
    assert result(project) == 10
    project.run("cmake", "--install", "out", "--prefix", "installed")
    assert len({inspect(project / "installed" / name)[0]["fingerprint"] for name in ("lib/libdemo.a", "lib/libproduct.so", "share/demo.kiln")}) == 1
    assert (project / "installed/share/demo.h").exists()


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_matrix(tmp_path, generator):
    project = Project(tmp_path / "my project")
    project.write("a.cu", fill("a"))
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS sm_80)")
    configure(project, "-DKILN_MATRIX_TARGETS=host", generator=generator)
    build(project, "--target", "demo-matrix")
    assert [image["target"] for image in inspect(project / "out/kiln/demo/matrix/default/embed/demo.kiln")[0]["images"]] == ["host"]


def test_each_configuration_has_its_own_kernels(project):
    project.write("a.cu", fill("a", "LEVEL"))
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS host FLAGS -DLEVEL=$<IF:$<CONFIG:Debug>,1,2>)\n" + LINK_APP)
    configure(project, generator="Ninja Multi-Config")
    for configuration in ("Debug", "Release"):
        build(project, "--config", configuration)
    assert (result(project, "out/Debug/app"), result(project, "out/Release/app")) == (1, 2)
    assert "no work to do" in build(project, "--config", "Debug")


@pytest.mark.parametrize("body, words", [
    ("kiln_add_library(demo a.cu TARGETS host)", "usage: kiln_add_library(demo SOURCES"),
    ("kiln_add_library(demo SOURCES a:b.cu TARGETS host)", "Make cannot take the ':'"),
    ("kiln_add_library(demo SOURCES a.cu TARGETS host SET abi)", "SET takes variable=value"),
    ("kiln_add_library(demo SOURCES a.cu TARGETS host)\ntarget_sources(demo PRIVATE app.c)", "target_sources cannot add"),
    ("find_package(kiln 99 REQUIRED)", 'requested version "99"'),
])
def test_mistakes_stop_the_configuration(project, body, words):
    describe(project, body)
    assert words in " ".join(configure(project, status=1).split())


def test_a_missing_vendor_stops_the_build_until_it_is_skipped(project):
    project.write("a.cu", fill("a"))
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS 9.0 host)")
    configure(project, "-DNVCC=/absent/nvcc")
    assert "NVCC is '/absent/nvcc'" in build(project, status="fail")
    configure(project, "-DKILN_SKIP=cuda")
    assert "KILN_SKIP leaves out sm_90" in build(project)


def test_the_other_imported_targets(project):
    project.write("shared.c", "#include <kiln.h>\nint main(void) { return *kiln_last_error(); }\n")
    project.write("stub.c", '#include <stdio.h>\nint cuInit(unsigned);\nint main(void) { printf("%d", cuInit(0)); }\n')
    describe(project, """
add_executable(shared shared.c)
target_link_libraries(shared kiln::shared)
add_executable(stub stub.c)
target_link_libraries(stub kiln::cuda)
add_custom_target(version ALL kiln::command --version)""")
    configure(project)
    assert project.run("kiln", "--version") in build(project)
    assert "libkiln.so.0" in project.run("readelf", "-d", "out/shared") and project.run("out/shared") == ""
    assert result(project, "out/stub") != 0


@pytest.mark.parametrize("generator", GENERATORS)
def test_compile_commands(project, generator):
    project.write("a.cu", fill("a", "VALUE"))
    project.write("b.cu", fill("b"))
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS host FLAGS -DVALUE=${VALUE})\n"
                      "kiln_add_library(other SOURCES b.cu TARGETS host)\n" + LINK_APP)
    for value in ("1", "1", "oops"):
        configure(project, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DVALUE={value}", generator=generator)
        build(project, "--target", "other")
        build(project, status="fail" if value == "oops" else 0)
        found = sorted(json.loads((project / "out/compile_commands.json").read_text()), key=lambda entry: entry["file"])
        assert [entry["file"] for entry in found] == [str(project / name) for name in ("a.cu", "app.c", "b.cu")]
        assert f"-DVALUE={value}" in found[0]["arguments"]
        assert generator != "Ninja" or value == "oops" or "no work to do" in build(project)


def test_variants_device_libraries_assertions_and_parts(project):
    project.write("src/helper.cu", "__device__ int helper() { return 5; }\n")
    project.library({"src/a.cu": "__device__ int helper();\n" + fill("a", "helper()"), "src/b.cu": fill("b", "TILE + OWN")}, "sm_80 host", """
demo.device_libs := src/helper.cu
demo.relocatable := src/a.cu
demo.src/b.cu.variants := TILE=1,2,3
demo.src/b.cu.variants_exclude := TILE=2
demo.src/b.cu.flags := -DOWN=1
demo.src/b.cu.targets := sm_80
demo.tuning := demo.tuning
demo.max_registers := 200
demo.beside := cpu=host""").make()
    describe(project, """
set(src ${CMAKE_CURRENT_SOURCE_DIR}/src)
kiln_add_library(demo SOURCES ${src}/a.cu ${src}/b.cu TARGETS sm_80 host DEVICE_LIBS ${src}/helper.cu RELOCATABLE src/a.cu
  SET ${src}/b.cu.variants=TILE=1,2,3 src/b.cu.variants_exclude=TILE=2 src/b.cu.flags=-DOWN=1 src/b.cu.targets=sm_80
  TUNING demo.tuning MAX_REGISTERS ${MOST} BESIDE cpu=host)
install(DIRECTORY $<TARGET_PROPERTY:demo,KILN_FOLDER>/ DESTINATION bin FILES_MATCHING PATTERN demo.*.kiln)
""" + LINK_APP + "install(TARGETS app)")
    configure(project, "-DMOST=200")
    build(project)
    assert len(project.pack()["images"]) == 4
    assert (project / "out/libdemo.a").read_bytes() == (project / "build/embed/libdemo.a").read_bytes()
    project.run("cmake", "--install", "out", "--prefix", "installed")
    assert result(project, "installed/bin/app") == 5

    project.write("demo.tuning", "not a tuning file\n")
    assert "demo.tuning:1" in build(project, status="fail")
    (project / "demo.tuning").unlink()
    configure(project, "-DMOST=1")
    assert "demo.max_registers" in build(project, status="fail")


def test_every_setting_of_a_library_is_a_keyword(project):
    table = project.run("kiln", "settings")
    names = sorted(set(re.findall(r"^\| `<name>(?:\[\.<source>\])?\.([a-z_]+)`", table, re.M)) - {"sources", "depends"})
    for name in names:
        project.write(f"{name}.value", "")
    describe(project, f"kiln_add_library(demo SOURCES a.cu {' '.join(f'{name.upper()} {name}.value' for name in names)})")
    configure(project)
    build(project, "--target", "kiln/demo/Makefile")
    written = dict(re.findall(r"^demo\.(\w+) := (.*)$", (project / "out/kiln/demo/Makefile").read_text(), re.M))
    assert len(names) > 30 and written == {"sources": "a.cu", **{name: f"{name}.value" for name in names}}


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config"])
def test_ninja_sees_an_older_file_and_a_header_that_hides_another(project, generator):
    project.write("a.cu", "#include <value.h>\n" + fill("a", "VALUE"))
    header = project.write("second/value.h", "#define VALUE 1\n")
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS host FLAGS -Ifirst -Isecond)\n" + LINK_APP)
    configure(project, generator=generator)
    app = "out/app" if generator == "Ninja" else "out/Debug/app"
    build(project)
    header.write_text("#define VALUE 2\n")
    os.utime(header, (1e9, 1e9))
    build(project)
    assert result(project, app) == 2
    project.write("first/value.h", "#define VALUE 3\n")
    build(project)
    assert result(project, app) == 3
    idle = build(project)
    assert "no work to do" in idle and "Configuring" not in idle


def planned(project, body, *options, languages="C", env=None):
    """The variables of the Makefile that CMake writes."""
    shutil.rmtree(project / "out", ignore_errors=True)
    project.write("a.cu", fill("a"))
    describe(project, body, languages)
    configure(project, *options, env=env)
    configure(project)  # as the build would run it again, without that environment
    build(project, "--target", "kiln/demo/Makefile")
    return dict(re.findall(r"^(\S+) := (.*)$", (project / "out/kiln/demo/Makefile").read_text(), re.M))


def test_cmakes_environment_for_cuda_and_hip(project):
    env = {"CUDAARCHS": "80;90-real", "CUDACXX": "/x/nvcc", "CUDAHOSTCXX": "/x/g++-12", "CUDAFLAGS": "-lineinfo -D A=1",
           "HIPCXX": "/x/clang++", "HIPFLAGS": "-ffast-math", "CMAKE_CUDA_COMPILER_LAUNCHER": "ccache"}
    found = planned(project, "kiln_add_library(demo SOURCES a.cu)", "-DCMAKE_BUILD_TYPE=Release", "-DGPU_TARGETS=gfx942", env=env)
    wanted = {"demo.targets": "80 90-real gfx942", "NVCC": "/x/nvcc", "KILN_CLANG": "/x/clang++", "KILN_LAUNCHER": "ccache",
              "demo.cuda_flags": "-ccbin=/x/g++-12 -lineinfo -D A=1 -DNDEBUG", "demo.hip_flags": "-ffast-math -DNDEBUG",
              "demo.host_flags": "-D A=1 -DNDEBUG"}
    assert {name: found.get(name) for name in wanted} == wanted


def test_cmakes_variables_for_cuda_and_hip(project):
    found = planned(project, """
set(CMAKE_CUDA_ARCHITECTURES 75)
kiln_add_library(demo SOURCES a.cu CUDA_FLAGS -DLAST)
set_target_properties(demo PROPERTIES CUDA_ARCHITECTURES 86)
string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_80,code=sm_80 --use_fast_math")
""", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CUDA_FLAGS_DEBUG=-G", "-DCMAKE_CUDA_HOST_COMPILER=/x/g++")
    assert (found["demo.targets"], found["demo.cuda_flags"]) == ("86", "-ccbin=/x/g++ --use_fast_math -G -DLAST")
    assert "demo.hip_flags" not in found and "demo.host_flags" not in found


def test_options_for_the_cuda_language_reach_nvcc(project):
    project.write("a.cu", "#if !defined(NDEBUG) || OWN != 3\n#error\n#endif\n" + fill("a"))
    chosen = project.write("chosen-g++", f'#!/bin/sh\necho "$*" >>{project / "used"}\nexec g++ "$@"\n')
    chosen.chmod(0o755)
    describe(project, """
kiln_add_library(demo SOURCES a.cu TARGETS sm_80)
target_compile_options(demo PRIVATE -Wall "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:-maxrregcount 24>")
target_compile_definitions(demo PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:OWN=3>)""", "CXX CUDA")
    configure(project, f"-DCMAKE_CUDA_COMPILER={cuda_tool('nvcc')}", f"-DCMAKE_CUDA_HOST_COMPILER={chosen}", "-DCMAKE_BUILD_TYPE=Release")
    (project / "used").unlink()
    output = build(project, env={"V": "1"})
    assert re.search(r"ptxas .*maxrregcount.24", output) and "-Wall" not in output and "a.cu" in (project / "used").read_text()


def test_linkable_launchers(project):
    project.write("a.cu", fill("a"))
    describe(project, "kiln_add_library(demo SOURCES a.cu TARGETS host LINKABLE)")
    configure(project)
    build(project)
    assert re.search(r" T \w*demo\w*_a$", project.run("nm", "out/libdemo_ffi.a"), re.M)
