"""The README's chart, in colours that can be read on a light page and on a dark one."""

import math

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 640, 100, 50, 56, 36, 13
INK, OURS, THEIRS = "#7d8590", "#2f81f7", "#d29922"


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" fill="{colour}" opacity="{opacity}"/>'


def draw(bars: dict[str, tuple[float, float]]) -> str:
    """Takes limpet's and heaptrack's slowdown for each program. The bars begin at the native time."""
    most = max(2, math.ceil(max(max(pair) for pair in bars.values())))
    unit, bottom = (WIDTH - LEFT - RIGHT) / (most - 1), TOP + ROW * len(bars)
    parts = [text(LEFT, 18, "Wall time over native, with every allocation and its stack recorded")]
    for left, name, colour in (LEFT, "limpet --cpu off, first run", OURS), (LEFT + 190, "heaptrack", THEIRS):
        parts += [box(left, 30, 11, 11, colour), text(left + 16, 40, name)]
    for tick in range(1, most + 1):
        x = LEFT + (tick - 1) * unit
        parts += [box(x, TOP - 4, 1, bottom - TOP, INK, 0.25), text(x, bottom + 12, f"{tick}×", "middle")]
    for row, (name, pair) in enumerate(bars.items()):
        parts.append(text(LEFT - 10, TOP + row * ROW + BAR + 4, name, "end"))
        for index, (factor, colour) in enumerate(zip(pair, (OURS, THEIRS))):
            y, length = TOP + row * ROW + index * (BAR + 1), max(factor - 1, 0) * unit
            parts += [box(LEFT, y, length, BAR, colour), text(LEFT + length + 5, y + BAR - 2, f"{factor:.2f}×")]
    size = f'width="{WIDTH}" height="{bottom + 20}" viewBox="0 0 {WIDTH} {bottom + 20}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>", ""])
