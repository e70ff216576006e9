#!/usr/bin/env python3
"""Writes the C source that holds the injected code's ELF file. usage: embed_image.py LIBRARY SOURCE"""

import sys
from pathlib import Path

library, source = map(Path, sys.argv[1:])
values = ",".join(map(str, library.read_bytes()))
source.write_text(
    '#include "injector/linux/injected_image.h"\n'
    f"_Alignas(8) const uint8_t lp_injected_file[] = {{{values}}};\n"
    "const size_t lp_injected_file_size = sizeof lp_injected_file;\n",
    encoding="utf-8",
)
