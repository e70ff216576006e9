"""Holds injector/hooks/allocator_table.c to each allocator's own header.

A program is generated that calls each function which takes or returns a block, going by the names of its parameters.
So a function that the table lacks, or has wrongly, gives a wrong figure.
"""

import re
from dataclasses import dataclass

import pytest

from allocators import flags_of
from harness import ROOT

SIZE, COUNT, TEXT = 1040, 3, "eleven char"


@dataclass
class Api:
    header: str
    names: str  # a pattern for its functions
    allocate: str  # makes a block to pass to them
    set_up: str = ""


JEMALLOC = Api("jemalloc/jemalloc.h", r"\w+", "mallocx(1000, 0)")
MIMALLOC = Api("mimalloc.h", r"mi_\w+", "mi_zalloc_aligned(1030, 64)", "mi_heap_t *heap = mi_heap_new();")
APIS = {
    "jemalloc": JEMALLOC,
    "jemalloc-static": JEMALLOC,
    "jemalloc-new": JEMALLOC,
    "tcmalloc": Api("gperftools/tcmalloc.h", r"tc_\w+", "tc_memalign(64, 1040)"),
    "tcmalloc-static": Api("gperftools/tcmalloc.h", r"tc_\w+", "tc_memalign(64, 1040)"),
    "mimalloc": MIMALLOC,
    "mimalloc-3": MIMALLOC,
    "tbb": Api(
        "oneapi/tbb/scalable_allocator.h",
        r"scalable_\w+|pool_\w+",
        "scalable_malloc(1000)",
        """using namespace rml;
        MemPoolPolicy policy([](intptr_t, size_t &size) { return malloc(size); }, nullptr, 0, true);
        MemoryPool *make_pool(MemoryPool *made = nullptr) { pool_create_v1(0, &policy, &made); return made; }
        MemoryPool *pool = make_pool();""",
    ),
    "glib": Api("glib.h", r"g_slice_\w+", "g_slice_alloc0(1040)"),
}

# They have a void pointer, but neither make nor release a block; or test_allocators.py has them. mimalloc 3.4
# declares the last and does not define it.
OTHERS = re.compile(
    r"""mallctl\w*|malloc_stats_print|xallocx|\w*(usable_size|msize)|pool_identify|scalable_allocation_command
    |tc_malloc_size|tc_version|mi_(register|manage|stats|thread_stats|options|subproc|arena|unsafe)_\w+|mi_\w*visit\w*
    |mi_process_info\w*|mi_wdupenv_s|mi_uzalloc_small""",
    re.X,
)
BLOCK = re.compile(r"(void ?\*|gpointer) ?(p|ptr|object|mem_block|mem_chain)")
RESULT = re.compile(r"(void|char) ?\*\* ?(memptr|p|ptr|buf)|void ?\* ?ptrp")
POINTER = re.compile(r"\b(void|char|short|wchar_t) ?\*|gpointer")
ARGUMENTS = {
    r".*\b(n|count|newcount|num|nmemb|nobj)": str(COUNT),
    r"g?size(_t)? (__)?(size|newsize|block_size)|std::size_t size": str(SIZE),
    r".*align_val_t al": "std::align_val_t(64)",
    r".*\b(__)?align(ment)?": "64",
    r".*\b(offset|next_offset|flags)": "0",
    r".*nothrow_t ?&": "std::nothrow",
    r"mi_heap_t ?\* ?t?heap": "heap",
    r"mi_theap_t ?\* ?theap": "mi_heap_theap(heap)",
    r"MemoryPool ?\* ?\w+": "pool",
    r"size_t ?\* ?\w+": "nullptr",
    r"const char ?\* ?s": f'"{TEXT}"',
    r"const unsigned char ?\* ?s": f'(const unsigned char *)"{TEXT}"',
    r"const unsigned short ?\* ?s": '(const unsigned short *)u"1234567"',
    r"const wchar_t ?\* ?s": 'L"123"',
    r"const char ?\* ?fname": '"/dev/./null"',
    r"const char ?\* ?name": '"ELEVEN"',
    r"char ?\* ?resolved_name": "nullptr",
    r"gconstpointer mem_block": "pattern",
}


def prototypes(shop, api, flags):
    """The result, the name and the parameters of each function that the header declares."""
    options = [flag for flag in map(str, flags) if not re.match(r"-l|-Wl|.*\.so", flag)]
    text = shop.run("g++", "-std=c++17", "-E", "-xc++", *options, "-", input=f"#include <{api.header}>").stdout
    own = "gslice.h" if api.header == "glib.h" else api.header
    parts = re.split(r'^# \d+ "(.*)".*\n', text, flags=re.M)
    text = " ".join(" ".join(body for path, body in zip(parts[1::2], parts[2::2]) if path.endswith(own)).split())
    text = re.sub(r"__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)|\[\[\w+\]\]|\b(noexcept|throw ?\(\))", "", text)
    text = " ".join(text.split())
    found = re.findall(rf"(?<=[;{{}}])([\w\s:*]+?)\b({api.names}) ?\(((?:[^()]|\([^()]*\))*)\)\s*;", text)
    return [
        (result.strip(), name, [each.strip() for each in parameters.split(",")])
        for result, name, parameters in found
        if result.split()[:1] not in ([], ["return"], ["typedef"])
    ]


def argument(name, parameter):
    if BLOCK.fullmatch(parameter):
        return "&old" if name == "mi_reallocarr" else "old"
    if RESULT.fullmatch(parameter):
        return "&old" if "realloc" in name else f"({parameter.rpartition('*')[0]}*)&made"
    values = [value for pattern, value in ARGUMENTS.items() if re.fullmatch(pattern, parameter)]
    assert values, f"{name} has a new kind of parameter: {parameter}"
    return values[0]


def expected_size(result, name, arguments):
    """That of the block which the call makes, or 0."""
    if not POINTER.search(result) and not any(each.endswith(("&made", "&old")) for each in arguments):
        return 0
    sizes = {"strndup": COUNT + 1, "realpath": len("/dev/null") + 1, "wcsdup": 16, "dup": len(TEXT) + 1}
    of_text = [size for word, size in sizes.items() if word in name]
    if of_text:
        return of_text[0]
    return SIZE * (COUNT if str(COUNT) in arguments else 1)


@pytest.mark.parametrize("allocator", APIS)
def test_each_function_of_the_header_is_recorded(shop, allocator, monkeypatch):
    api, flags = APIS[allocator], flags_of(shop, allocator)
    monkeypatch.setenv("ELEVEN", TEXT)
    source = [f"#include <{api.header}>\n#include <new>\n#include <cstdlib>\n#include \"frames.h\"\n{api.set_up}"]
    source.append(f"char pattern[{SIZE}]; void *made;")
    expected = {}
    for result, name, parameters in prototypes(shop, api, flags):
        signature = [result, *(each for each in parameters if not each.startswith("const "))]
        if OTHERS.fullmatch(name) or not any(POINTER.search(each) for each in signature):
            continue
        arguments = [argument(name, parameter) for parameter in parameters]
        if "small" in name:
            arguments = [str(SIZE // 2) if each == str(SIZE) else each for each in arguments]
        expected[name] = expected_size(result, name, arguments) // (2 if "small" in name else 1)
        allocate = f"pool_malloc(pool, {SIZE})" if name.startswith("pool_") else api.allocate
        allocate = {"mi_free_small": "mi_malloc(8)"}.get(name, f"mi_malloc({SIZE})" if "expand" in name else allocate)
        old = allocate if any("old" in each for each in arguments) else "nullptr"
        source.append(f"FRAME void call_{name}() {{ void *old = {old}; (void){name}({', '.join(arguments)}); }}")
    source.append(f"int main() {{ {' '.join(f'call_{name}();' for name in expected)} }}")
    assert len(expected) >= 5

    program = shop.build(shop.script("calls.cpp", "\n".join(source)), "-std=c++17", "-O0", "-w", *flags)
    capture = shop.record(program, options=["-q", "--cpu", "off"])
    found = dict.fromkeys(expected, 0)
    for stack, size in capture.stacks("unfreed-bytes").items():
        if stack[-1].startswith("call_") and stack[-2] == "main":
            found[stack[-1].removeprefix("call_")] += size
    assert found == expected and capture.warnings == []


@pytest.mark.parametrize("allocator", APIS)
def test_each_name_that_sounds_like_allocating_is_in_the_table(shop, allocator):
    """The agent warns when a program calls one that is not."""
    table = set(re.findall(r"\w+", (ROOT / "injector" / "hooks" / "allocator_table.c").read_text()))
    names = [name for _, name, _ in prototypes(shop, APIS[allocator], flags_of(shop, allocator))]
    spellings = {name: {name, re.sub("^(tc|mi|g_slice)_", "", name), re.sub("^mi_t?heap_", "", name)} for name in names}
    unlisted = [
        name
        for name, each in spellings.items()
        if re.search("alloc|free|dup|new|delete", name) and not each & table and not any(name in word for word in table)
    ]
    assert names and unlisted == []
