"""The levels of compression: what a program links, coding across sources, rebuilds, and the cache."""

import os
import shutil
import subprocess
import time

import pytest

from forged import checksum
from harness import NO_DRIVERS, TESTS, fill, inspect, kiln_flags, run, runtime_includes
from vendor_files import extracted

EXTREME = TESTS / "data/format-3-extreme.kiln"
DECODERS = {"smallest": "kiln_decode_smallest", "extreme": "kiln_decode_extreme", "cache": "kiln_cache_read", "lzma": "lzma_code"}


def linked(program):
    defined = {line.split()[-1] for line in run("nm", "--defined-only", program).splitlines()}
    return {name for name, symbol in DECODERS.items() if symbol in defined}


def test_an_archive_brings_the_decoders_that_it_needs_and_no_other(project):
    project.library({"k.cu": fill("k")}, "sm_80 sm_86 host")
    body = "int x; kiln_pack *p; OK(demo_k(device, &one, &x)); EXPECT(x == 1); OK(demo_kiln_pack(&p)); OK(kiln_pack_verify(p));"
    fingerprints = set()
    for settings, expected in ((["demo.compress=default"], set()), (["demo.compress=smallest"], {"smallest"}),
                               (["demo.compress=extreme", "demo.beside=sm_8*"], {"extreme", "cache"})):
        project.make("kernels", *settings)
        for side_file in (project / "build/embed").glob("demo.*.kiln"):
            shutil.copy(side_file, project.path)
        program = project.program(body)
        run(program, env=NO_DRIVERS)
        assert linked(program) == expected
        fingerprints.add(project.pack()["fingerprint"])
    assert len(fingerprints) == 1


@pytest.mark.parametrize("pack, enabler", [("format-1-smallest", "kiln_enable_smallest"), ("format-3-smallest", "kiln_enable_smallest"),
                                           ("format-3-extreme", "kiln_enable_extreme")])
def test_a_program_that_opens_a_file_is_told_which_decoder_to_enable(project, pack, enabler):
    for call, status, words in (("", 1, f"call {enabler}"), (f"{enabler}();", 0, "")):
        project.write("open.c", f"""#include <kiln.h>\n#include <stdio.h>
            int main(void) {{ kiln_pack *p; {call}
                if (kiln_pack_open("{TESTS}/data/{pack}.kiln", &p)) return 9;
                return kiln_pack_verify(p) && puts(kiln_last_error()); }}""")
        assert words in project.run(project.link("open.c", libraries=()), status=status)


def test_a_template_instance_in_six_sources_takes_the_space_of_one(project):
    project.write("mix.cuh", """template <int N> __global__ void mix(unsigned *p) { unsigned v = *p;
        #pragma unroll
        for (unsigned i = 1; i <= N; i++) v = (v ^ p[i * 2654435761u % 5003]) * (i * i * 40503u + 1) >> i % 7;
        *p = v; }""")
    sources = {f"s{n}.cu": f'#include "mix.cuh"\ntemplate __global__ void mix<300>(unsigned *);\n{fill(f"own{n}", n)}' for n in range(6)}
    project.library(sources, "sm_80").make("kernels", "demo.sources=s0.cu")
    one = project.pack()["bytes"]
    project.make()
    assert project.pack()["bytes"] < 1.5 * one


def ptx(name, value, lines=1500):
    body = "".join(f"mad.lo.u32 %r1, %r1, {n * value * 7919 % 100003}, {n};\n" for n in range(lines))
    return f".version 8.0\n.target sm_80\n.address_size 64\n.entry {name}() {{ .reg .u32 %r1;\n{body}ret; }}\n"


def test_a_rebuild_gives_the_bytes_of_a_clean_build_whatever_the_last_pack_holds(project):
    project.library({f"k{n}.ptx": ptx(f"k{n}", n + 1) for n in range(8)}, "compute_80").make()
    pack = project / "build/embed/demo.kiln"
    for value, damage in ((20, None), (21, -20), (22, 300)):
        if damage:
            spoiled = bytearray(pack.read_bytes())
            spoiled[damage] ^= 1
            pack.write_bytes(spoiled)
        project.write("k0.ptx", ptx("k0", value))
        project.make()
        project.run("make", "-j1", "kernels", f"KILN_BUILD=clean{value}")
        assert pack.read_bytes() == (project / f"clean{value}/embed/demo.kiln").read_bytes()


@pytest.mark.parametrize("style", ["pipe", "fifo"])
def test_the_jobservers_tokens_come_back(project, style):
    inputs = [project.write(f"k{n}.ptx", ptx(f"k{n}", n + 1)) for n in range(8)]
    os.mkfifo(project / "jobs")
    reader, writer = os.pipe() if style == "pipe" else (os.open(project / "jobs", os.O_RDWR),) * 2
    os.write(writer, b"abc")
    address = f"{reader},{writer}" if style == "pipe" else f"fifo:{project / 'jobs'}"
    subprocess.run(["kiln", "pack", "-o", project / "shared.kiln", *inputs], check=True, pass_fds=(reader, writer),
                   env={**os.environ, "MAKEFLAGS": f" -j4 --jobserver-auth={address}"})
    assert os.get_blocking(reader)
    os.set_blocking(reader, False)
    assert sorted(os.read(reader, 10)) == sorted(b"abc")
    project.run("kiln", "pack", "--name", "shared", "-o", "alone.kiln", *inputs, env={"MAKEFLAGS": "-j1"})
    assert (project / "alone.kiln").read_bytes() == (project / "shared.kiln").read_bytes()


@pytest.fixture(scope="module")
def decoder(module_project):
    module_project.run("cc", "-std=c11", "-D_GNU_SOURCE", *runtime_includes(),
                       TESTS / "programs/decode_target.c", *kiln_flags(), "-o", "decode")
    return module_project / "decode"


def test_a_large_image_decodes_before_and_after_a_fork(project, decoder):
    text = ptx("k", 3, lines=200_000)
    project.run("kiln", "pack", "-o", "p.kiln", project.write("k.ptx", text))
    assert project.run(decoder, "p.kiln", "compute_80", "fork").split() == [checksum(text.encode()).hex()]
    assert inspect(project / "p.kiln")[0]["bytes"] < len(text) / 5


class Cache:
    def __init__(self, project, decoder):
        self.project, self.decoder, self.folder = project, decoder, project / "deep/cache"
        self.image = next(data for name, data in extracted(EXTREME).items() if "sm_80" in name)
        self.file = self.folder / f"{checksum(self.image).hex()}.image"

    def use(self, **environment):
        """Returns the log of a run, which must get the right bytes."""
        output = self.project.run(self.decoder, EXTREME, "sm_80", env={"KILN_CACHE": self.folder, "KILN_LOG": "1", **environment})
        assert self.file.stem in output.split()
        return output


@pytest.fixture
def cache(project, decoder):
    return Cache(project, decoder)


def test_only_the_first_run_decodes(cache):
    assert "is used" not in cache.use()
    assert cache.file.read_bytes() == cache.image and cache.folder.stat().st_mode & 0o077 == 0
    assert "is used" in cache.use()


@pytest.mark.parametrize("spoil", [lambda file: file.write_bytes(file.read_bytes()[::-1]), lambda file: os.truncate(file, 10),
                                   lambda file: file.chmod(0o666), lambda file: file.unlink() or os.mkfifo(file)],
                         ids=["changed", "short", "open-to-others", "fifo"])
def test_a_bad_file_in_the_cache_is_replaced(cache, spoil):
    cache.use()
    spoil(cache.file)
    assert "is used" not in cache.use()
    assert "is used" in cache.use()


def test_a_cache_that_others_can_write_to_is_ignored(cache):
    cache.use()
    cache.folder.chmod(0o770)
    assert "other users can write" in cache.use()
    cache.file.unlink()
    cache.use()
    assert not list(cache.folder.iterdir())


def test_where_the_cache_is(cache, project):
    home = {"HOME": project / "home", "XDG_CACHE_HOME": ""}
    cache.use(KILN_CACHE="off", **home)
    cache.use(KILN_CACHE=project.write("file", "") / "below", **home)
    project.run("kiln", "verify", EXTREME, env=home)
    assert not list(project.path.rglob("*.image"))
    cache.use(KILN_CACHE="", **home)
    cache.use(KILN_CACHE="", XDG_CACHE_HOME=project / "caches")
    assert {path.parent for path in project.path.rglob("*.image")} == {project / "home/.cache/kiln/images", project / "caches/kiln/images"}


def test_the_oldest_images_make_room_and_other_files_stay(cache):
    cache.folder.mkdir(mode=0o700, parents=True)
    ages = {f"{'a' * 32}.image": 9000, f"{'b' * 32}.image": 5000, f"{'c' * 32}-1-0.partial": 9000, "notes.image": 99000}
    for name, age in ages.items():
        (cache.folder / name).write_bytes(bytes(600 << 10))
        os.utime(cache.folder / name, (time.time() - age,) * 2)
    cache.use(KILN_CACHE_MB=1)
    assert {path.name for path in cache.folder.iterdir()} == {f"{'b' * 32}.image", "notes.image", cache.file.name}


def test_racing_processes_share_one_cache(cache):
    racers = [subprocess.Popen([cache.decoder, EXTREME, "sm_80"], stdout=subprocess.PIPE, text=True, env={"KILN_CACHE": str(cache.folder)})
              for _ in range(8)]
    assert {(racer.communicate()[0], racer.returncode) for racer in racers} == {(f"{cache.file.stem}\n", 0)}
    assert list(cache.folder.iterdir()) == [cache.file]
