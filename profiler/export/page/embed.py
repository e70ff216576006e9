"""usage: embed.py PAGE STYLE MODULE...

Prints the C source of the page, in the two parts that go around its data. The modules become one script, since a single
file cannot import; so the names at their top level must differ."""

import base64
import hashlib
import re
import sys
from pathlib import Path


def joined(modules: list[str]) -> str:
    text = "\n".join(modules)
    text = re.sub(r"^import [^;]*;\n|^export |^ */\*\*.*?\*/\n", "", text, flags=re.M | re.S)
    assert "</script" not in text and "<!--" not in text
    return text


def digest(text: str) -> str:
    return "'sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() + "'"


def main() -> None:
    page, style, *modules = (Path(path).read_text(encoding="utf-8") for path in sys.argv[1:])
    script = joined(modules)
    for name, text in ("SCRIPT_HASH", digest(script)), ("STYLE_HASH", digest(style)), ("STYLE", style):
        page = page.replace(f"@{name}@", text)
    print('#include "profiler/export/page/template.h"')
    for name, part in zip(("lp_page_start", "lp_page_end"), page.replace("@SCRIPT@", script).split("@DATA@")):
        print(f"const unsigned char {name}[] = {{{','.join(map(str, part.encode()))},0}};")


main()
