"""Compares limpet with llvm-symbolizer, and names each kind of difference. docs/symbols.md explains the kinds."""

import json
import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict

from symbols import Frame, as_lines, functions, offline, sample_code, symbolize

CLONE_SUFFIX = re.compile(r"(\.(cold|isra|constprop|part|llvm|lto_priv|localalias)(\.\d+)?)+$")


def stem(symbol):
    return CLONE_SUFFIX.sub("", symbol.split("@")[0])


def ask_llvm(shop, binary, addresses, name_kind):
    done = shop.run("llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--functions={name_kind}",
                    f"--obj={binary}", input=as_lines(addresses), env=offline())
    return [[Frame(frame["FunctionName"], frame["FileName"] or None, frame["Line"] or None)
             for frame in json.loads(line)["Symbol"]] for line in done.stdout.splitlines()]


def demangle(shop, symbols):
    """Maps each symbol to its name without parameters or hash."""
    symbols = sorted(symbols)
    done = shop.run("c++filt", "--no-params", "--no-verbose", "--no-recurse-limit",
                    input="".join(f"{stem(symbol)}\n" for symbol in symbols))
    return dict(zip(symbols, done.stdout.splitlines()))


def same_file(ours, theirs):
    """llvm-symbolizer keeps `.` and `..`, and repeats a relative compile folder."""
    if not ours or not theirs:
        return ours == theirs
    return os.path.normpath(ours) == os.path.normpath(re.sub(r"^(\./.+)/\1/", r"\1/", theirs))


class Oracle:
    def __init__(self, shop, binary, addresses, symbol_file):
        self.stacks = ask_llvm(shop, binary, addresses, "linkage")
        self.short_stacks = ask_llvm(shop, binary, addresses, "short")
        self.symbols = sorted(functions(shop, symbol_file), key=lambda symbol: symbol.address)
        self.starts = [symbol.address for symbol in self.symbols]
        self.readable = demangle(shop, {frame.function for stack in self.stacks for frame in stack}
                                 | {symbol.name for symbol in self.symbols})
        self.homes = defaultdict(set)
        for symbol in self.symbols:
            self.homes[self.readable[symbol.name]].add(symbol.address)

    def names_at(self, address):
        after = bisect_right(self.starts, address)
        nearby = self.symbols[max(after - 16, 0):after]
        return {self.readable[symbol.name] for symbol in nearby if address < symbol.address + symbol.size}

    def compare_names(self, ours, linkage_name, short_name, address):
        theirs = self.readable[linkage_name]
        if ours == theirs:
            return "same"
        if re.search(r"\+0x[0-9a-f]+$", ours):
            return "no function" if not short_name and not self.names_at(address) else None
        if " or " in ours:
            return "folded" if set(ours.split(" or ")[:2]) & self.names_at(address) else None
        if not theirs:
            return "symbol only" if ours in self.names_at(address) else None
        if self.homes[ours] & (self.homes[theirs] | self.homes[short_name]):
            return "alias"
        if short_name and (ours == short_name or ours.endswith(f"::{short_name}")):
            return "source name"
        return None

    @staticmethod
    def compare_places(ours, theirs):
        if ours.line == theirs.line and same_file(ours.file, theirs.file):
            return "same"
        if not ours.file and not theirs.line and "/" not in theirs.file:
            return "no line"
        return None

    def compare(self, index, address, stack):
        """The kinds of difference at one address. None among them is one that has no explanation."""
        if len(stack) != len(self.stacks[index]):
            return {None}
        kinds = set()
        for ours, theirs, short in zip(stack, self.stacks[index], self.short_stacks[index]):
            kinds.add(self.compare_names(ours.function, theirs.function, short.function, address))
            kinds.add(self.compare_places(ours, theirs))
        return kinds - {"same"}


def check_agreement(shop, binary, count=3000, symbol_file=None):
    """Fails on any difference of an unknown kind, and returns limpet's stacks."""
    addresses = sample_code(shop, binary, count)
    stacks = symbolize(shop, binary, addresses)
    oracle = Oracle(shop, binary, addresses, symbol_file or binary)
    tally, unexplained = Counter(), []
    for index, (address, stack) in enumerate(zip(addresses, stacks)):
        kinds = oracle.compare(index, address, stack)
        tally.update(kinds or ["same"])
        if None in kinds:
            unexplained.append(f"{address:#x}\n  limpet: {stack}\n  llvm:   {oracle.stacks[index]}")
    print(f"{len(addresses)} addresses: {dict(tally)}")
    assert not unexplained, f"{len(unexplained)} differences, such as\n" + "\n".join(unexplained[:3])
    assert any(len(stack) > 1 and stack[0].line for stack in stacks), "the sample has no inline frames"
    return stacks
