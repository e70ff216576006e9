"""A program starts and runs as it does natively, whatever its C library and however it is reached."""

import os
import re
import shutil

import pytest

from harness import AGENT, LIBRARIES, MACHINE, PROGRAMS, ROOT, Workshop, needs_32_bits, wait_until

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
QUIET = ["-q"]
OLD_LOADER = "ld-linux-x86-64.so.2"
UNSUPPORTED = "needs another C library than glibc 2.35 or later and was not recorded"
WAYS = "fexecve execveat execveat-empty system popen spawn-chdir spawnp-chdir spawn-fchdir spawn-open".split()


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class OldSystem:
    """An old glibc, and programs for it. In `root`, they name the usual loader and the agent is where it is outside."""

    def __init__(self, sysroot, folder):
        self.sysroot, self.libraries, self.shop = sysroot, sysroot / "lib64", Workshop(folder)
        self.loader, self.root = self.libraries / OLD_LOADER, folder / "root"
        self.own_loader = f"-Wl,--dynamic-linker={self.loader},-rpath,{self.libraries},--disable-new-dtags"
        self.program = self.build("any_libc.c", "program", "-pthread", self.own_loader)
        for name in OLD_LOADER, "libc.so.6", "libdl.so.2", "libpthread.so.0":
            self.install(self.libraries / name, f"lib64/{name}")
        self.install(AGENT, AGENT.relative_to("/"))
        self.plain_program = self.build("any_libc.c", "root/program", "-pthread")

    def build(self, source, output, *flags):
        old = f"--sysroot={self.sysroot}", f"-B{self.sysroot}/usr/lib64", f"-L{self.sysroot}/usr/lib64"
        source = PROGRAMS / "starting" / source
        self.shop.run("gcc", "-std=gnu11", "-O2", f"-I{PROGRAMS}", *old, source, "-o", output, *flags, "-ldl")
        return self.shop.folder / output

    def install(self, file, place):
        (self.root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, self.root / place)


@pytest.fixture(scope="module", params=["2.17", "2.34"])
def old(request, tmp_path_factory):
    sysroot = (ROOT / f"build-glibc-{request.param}" / "x86_64-conda-linux-gnu" / "sysroot").resolve()
    if MACHINE != "x86_64" or not sysroot.exists():
        pytest.skip("the old glibcs are not installed: scripts/test installs them on x86-64 if it finds micromamba")
    return OldSystem(sysroot, tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("start")).build("starting/start.c")


def record_beside_native(shop, *command, status=7, **options):
    native = shop.run(*command, status=status, **options)
    capture = shop.record(*command, options=QUIET, status=status, **options)
    complaints = re.sub(r"(?m)^limpet: warning: .*\n", "", capture.run.stderr)
    assert (capture.run.stdout, complaints) == (native.stdout, native.stderr)
    return capture


def assert_is_reported(capture, name):
    messages = [warning["message"] for warning in capture.json["warnings"] if warning["code"] == "foreign-program"]
    assert len(messages) == 1 and messages[0].endswith(f"{name} {UNSUPPORTED}")
    assert name not in [os.path.basename(process["command"][0]) for process in capture.json["processes"]]


def test_the_agent_asks_for_no_version_that_an_old_libc_lacks(shop):
    listing = shop.run("readelf", "--wide", "--dynamic", "--version-info", AGENT).stdout
    assert re.findall(r"\(NEEDED\).*\[(.*)\]", listing) == ["libc.so.6"]
    assert re.findall(r"Name: (\S+) +Flags", listing) == [{"x86_64": "GLIBC_2.2.5", "aarch64": "GLIBC_2.17"}[MACHINE]]


def test_an_old_loader_as_the_programs_interpreter(shop, old):
    capture = shop.record(old.program, status=7)
    assert capture.run.stdout == shop.run(old.program, status=7).stdout and UNSUPPORTED in capture.run.stderr
    assert_is_reported(capture, "program")


@pytest.mark.parametrize("path_by", ["option", "variable"])
def test_an_old_loader_that_is_run_by_name(shop, old, path_by):
    words = {
        "option": [old.loader, "--library-path", old.libraries],
        "variable": ["env", f"LD_LIBRARY_PATH={old.libraries}", old.loader],
    }[path_by]
    assert_is_reported(record_beside_native(shop, *words, old.plain_program), "program")


def test_an_old_interpreter_of_a_script(shop, old):
    shop.script("script", f"#!{old.program}\n")
    assert_is_reported(record_beside_native(shop, "env", "-i", "./script"), "script")


@pytest.mark.parametrize("way", ["fexecve", "system", "popen", "spawn-chdir"])
def test_an_old_program_as_a_child(shop, old, start, way):
    assert_is_reported(record_beside_native(shop, start, way, old.shop.folder, "program"), "program")


@needs_root
@pytest.mark.parametrize("way", ["chroot", "busybox", "bwrap"])
def test_an_old_root_in_which_the_agent_is_visible(shop, old, way):
    words = {
        "chroot": ["chroot", old.root],
        "busybox": ["busybox", "chroot", old.root],
        "bwrap": ["bwrap", "--unshare-pid", "--bind", old.root, "/"],
    }[way]
    if shop.run(tool(words[0]), *words[1:], "/program", status=None).returncode != 7:
        pytest.skip("the root cannot be changed here")
    assert_is_reported(record_beside_native(shop, *words, "/program"), "program")


def test_an_old_program_under_a_bare_preload(shop, old):
    variables = f"LD_PRELOAD={AGENT}", f"LIMPET_OPTIONS=-o {shop.capture().path}"
    run = shop.run("env", *variables, old.program, status=7)
    assert (run.stdout, run.stderr) == (shop.run(old.program, status=7).stdout, "")
    wait_until(lambda: UNSUPPORTED in " ".join(shop.limpet("report", shop.capture().path, status=None).stdout.split()))


@pytest.mark.parametrize("old", ["2.34"], indirect=True)
def test_an_old_program_with_address_sanitizer(shop, old):
    program = shop.build("starting/any_libc.c", "-fsanitize=address")
    # This system's unwinder needs a recent glibc, and nothing is unwound.
    shop.run("gcc", "-shared", "-nostdlib", "-xc", "/dev/null", "-o", "libgcc_s.so.1")
    words = old.loader, "--library-path", f"{old.libraries}:.:{LIBRARIES}", program
    command = "env", "ASAN_OPTIONS=fast_unwind_on_malloc=1", *words
    if shop.run(*command, status=None).returncode != 7:
        pytest.skip("this AddressSanitizer needs a later glibc")
    assert_is_reported(record_beside_native(shop, *command), "any_libc")


def test_the_doctor_knows_an_old_glibc(shop, old):
    assert "needs another C library" in " ".join(shop.limpet("doctor", old.program, status=None).stdout.split())


@pytest.mark.parametrize("binding", ["-Wl,-z,now", "-Wl,-z,lazy"])
def test_a_hook_is_no_function_that_an_old_libc_lacks(shop, old, binding):
    program = old.build("optional_functions.c", "optional", binding, old.own_loader)
    assert "pidfd_spawn 0 0" in record_beside_native(shop, program, status=0).run.stdout


def test_a_hook_is_no_function_that_this_libc_lacks(shop):
    assert record_beside_native(shop, shop.build("starting/optional_functions.c"), status=0).warnings == []


def test_a_program_for_musl_behind_a_static_one(shop):
    program = shop.build("starting/any_libc.c", compiler="musl-gcc")
    assert_is_reported(record_beside_native(shop, tool("busybox"), "env", program), "any_libc")


@needs_32_bits
@pytest.mark.parametrize("way", WAYS)
def test_the_loader_of_a_32_bit_child_has_no_complaint(shop, start, way):
    (shop.folder / "folder").mkdir()
    program = shop.build("nothing.c", "-m32", "-nostdlib", "-fPIE", "-pie", output="folder/program")
    if shop.run("sh", "-c", program, status=None).returncode != 7:
        pytest.skip("this kernel runs no 32-bit programs")
    warning = "foreign-program" if way == "spawnp-chdir" else "32-bit-program"  # the collector has another PATH
    assert record_beside_native(shop, start, way, "folder", "program").warnings == [warning]


@needs_root
def test_programs_run_under_gvisor(shop):
    sandbox = tool("runsc"), f"--root={shop.folder}/state", "--network=none", "--ignore-cgroups", "do"
    if shop.run(*sandbox, "true", status=None).returncode != 0:
        pytest.skip("gVisor does not run here")
    command = "sh", "-c", f"true && {shop.build('starting/any_libc.c')} | head -n 3; exit 7"
    run = shop.run(*sandbox, *shop.recorder("-q"), *command, status=7)
    assert run.stdout == "from a thread\nfrom a handler\nthe child gave 5\n"


@pytest.mark.parametrize("call, variables", [("execve", 0), ("execve", 500), ("execvpe", 500), ("execve", 4000)])
def test_exec_takes_little_stack_and_leaves_nothing_behind(shop, call, variables):
    command = shop.build("starting/small_stack.c", "-Wl,-z,now"), call, str(variables), "30"
    capture = record_beside_native(shop, *command, status=0, env={**os.environ, "PATH": str(shop.folder)})
    assert (capture.run.stdout, capture.under("in_child"), capture.warnings) == ("0\n", 30, [])


@pytest.mark.parametrize("call", ["pidfd_spawn", "pidfd_spawnp"])
def test_a_child_of_pidfd_spawn_is_recorded_or_reported(shop, call):
    library = shop.build("starting/pidfd_spawn.c", "-DLIBRARY", "-shared", "-fPIC", output="libspawn.so")
    parent = shop.build("starting/pidfd_spawn.c", library)
    capture = shop.record(parent, call, shop.build("known_heap.c"))
    assert (capture.under("temporaries"), capture.warnings) == (1000, [])
    static = shop.build("known_heap.c", "-static", output="static")
    assert shop.record(parent, call, static).warnings == ["static-program"]
