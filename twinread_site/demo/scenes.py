"""The demo's scenes. Each function paints a background and returns the slots for text."""

from typing import Literal, NamedTuple

from twinread_site.demo.canvas import HEIGHT, WIDTH, Canvas, Rectangle, inset, mix

CREAM, CHALK, SLATE, IRON, LAMPLIGHT = "#f8f0de", "#f4f2ea", "#242c2d", "#1c1d21", "#ffd795"
_WOOD, _LEAF = "#9a6a3e", "#3f7043"
_WARES = ("#d9803f", "#e9c46a", "#b5483a", "#7fa66f", "#f1e3c6", "#5d8aa8")

Role = Literal["name", "slogan", "notice", "ware"]


class Slot(NamedTuple):
    """An area for one text, on an even background."""

    role: Role
    box: Rectangle
    ink: str


class Palette(NamedTuple):
    paint: str
    accent: str
    wall: str


PALETTES = (
    Palette("#1f4d43", "#f0cd82", "#b4694c"),
    Palette("#1e3a5f", "#f6c667", "#ddd3c2"),
    Palette("#7a2530", "#f5d9a0", "#cdbb9f"),
    Palette("#1d5c69", "#ffc9a3", "#e2c9a6"),
    Palette("#33343d", "#f3b562", "#a85d48"),
    Palette("#4d3159", "#f4c9b8", "#c9c6bf"),
    Palette("#9c3b22", "#ffe3a6", "#a9b5b0"),
)


def shop_front(canvas: Canvas, palette: Palette) -> list[Slot]:
    paint, accent, _ = palette
    _bricks(canvas, palette)
    canvas.fade((0, 760, WIDTH, HEIGHT), "#8d8983", "#bab5ac")
    for x in range(-40, WIDTH, 170):
        foot = x + (x - WIDTH // 2) // 6
        canvas.polygon([(x, 760), (x + 2, 760), (foot + 3, HEIGHT), (foot, HEIGHT)], "#000", 0.18)
    canvas.shadow((110, 50, 1170, 756), 12)
    canvas.fade((110, 50, 1170, 764), mix(paint, "#fff", 0.06), mix(paint, "#000", 0.25))
    canvas.fade((90, 34, 1190, 58), mix(paint, "#fff", 0.25), mix(paint, "#000", 0.35))
    _framed(canvas, (150, 74, 1130, 204), accent, paint, 2)

    door, window = canvas.random.choice([(890, 160), (160, 440)])
    _window(canvas, (window, 290, window + 680, 660), palette)
    for x in (window, window + 350):
        _framed(canvas, (x, 682, x + 330, 742), mix(paint, "#000", 0.5), paint, 3)
    poster = window + 330, 400, window + 650, 630
    canvas.shadow(poster, 6)
    _framed(canvas, poster, "#fff", CREAM, 8)

    _framed(canvas, (door, 290, door + 230, 760), mix(paint, "#000", 0.55), paint, 5)
    canvas.fade((door + 22, 312, door + 208, 640), "#2b2622", "#9a7346")
    canvas.fill((door + 22, 708, door + 208, 742), mix(accent, _WOOD, 0.5))
    canvas.fill((door + 30, 662, door + 92, 671), accent, 4)
    for x in (door + 52, door + 176):
        canvas.polygon([(door + 114, 392), (door + 117, 392), (x + 3, 442), (x, 442)], CREAM)
    canvas.fill((door + 26, 438, door + 204, 532), accent, 10)

    _awning(canvas, palette)
    _shrub(canvas, 72, 800)
    _shrub(canvas, 1208, 800)
    stand = window + 10, 560, window + 280, 790
    canvas.glow((stand[0], 812, stand[2] + 10, 826), "#000", 8, 0.5)
    for x in (stand[0], stand[2] - 14):
        canvas.fill((x, 780, x + 14, 822), mix(_WOOD, "#000", 0.2))
    _framed(canvas, stand, _WOOD, SLATE, 14)
    return [
        Slot("name", (190, 84, 1090, 194), accent),
        Slot("slogan", inset(poster, 22), paint),
        Slot("notice", (door + 36, 446, door + 194, 524), IRON),
        Slot("ware", inset(stand, 26), CHALK),
    ]


def menu_board(canvas: Canvas, palette: Palette, lines: int) -> list[Slot]:
    canvas.masonry(
        mix(palette.paint, CREAM, canvas.random.choice([0.25, 0.9])), "#c9c4b8", (120, 58)
    )
    board = 230, 60, 1050, 690
    canvas.shadow(board, 14)
    _framed(canvas, board, _WOOD, SLATE, 22)
    canvas.fade(inset(board, 22), mix(SLATE, "#fff", 0.07), SLATE)
    for x in (112, 1168):
        _lamp(canvas, x, 0, canvas.random.randrange(150, 260), palette.accent)
    canvas.shadow((0, 770, WIDTH, 800), 12)
    canvas.fade((0, 770, WIDTH, HEIGHT), mix(_WOOD, "#fff", 0.2), mix(_WOOD, "#000", 0.4))
    _jars(canvas, 270, 1040, 776)
    _shrub(canvas, 120, 790)
    _shrub(canvas, 1165, 790)
    if lines == 1:
        return [Slot("name", inset(board, 60), CHALK)]
    canvas.fill((440, 232, 840, 235), palette.accent)
    step = 320 // (lines - 2)
    return [
        Slot("name", (290, 100, 990, 220), palette.accent),
        *(Slot("ware", (380, y, 900, y + step - 26), CHALK) for y in range(260, 570, step)),
        Slot("slogan", (330, 586, 950, 646), palette.accent),
    ]


def poster(canvas: Canvas, palette: Palette, lines: int) -> list[Slot]:
    paint, accent, _ = palette
    _bricks(canvas, palette)
    left, plate = canvas.random.choice([(130, 880), (470, 100)]) if lines > 1 else (300, 0)
    right = left + 680
    canvas.shadow((left, 44, right, 800), 8)
    canvas.fill((left, 44, right, 800), CREAM)
    canvas.fade((left + 26, 70, right - 26, 450), mix(accent, "#e2674a", 0.6), accent)
    canvas.disc(left + canvas.random.randrange(160, 520), 220, 90, "#fff8e6")
    for haze, heights in (
        (0.6, (330, 240, 310, 200, 300, 250, 320)),
        (0.3, (300, 370, 290, 360, 310, 380, 330)),
        (0.0, (410, 380, 420, 390, 425, 370, 400)),
    ):
        ridge = heights[:: canvas.random.choice([1, -1])]
        peaks = [(left + 26 + 628 * i // 6, y) for i, y in enumerate(ridge)]
        canvas.polygon([*peaks, (right - 26, 450), (left + 26, 450)], mix(paint, accent, haze))
    if lines == 1:
        return [Slot("name", (left + 40, 470, right - 40, 780), paint)]
    sign = plate, 290, plate + 300, 500
    canvas.shadow(sign, 8)
    _enamel(canvas, sign, paint, CHALK)
    return [
        Slot("name", (left + 40, 475, right - 40, 665), paint),
        Slot("slogan", (left + 50, 680, right - 50, 760), IRON),
        Slot("notice", inset(sign, 34), CHALK),
    ]


def hanging_sign(canvas: Canvas, palette: Palette, lines: int) -> list[Slot]:
    random = canvas.random
    _bricks(canvas, palette, width=150)
    sky = random.choice([("#27365c", "#e0946a"), ("#7fb0d4", "#f3e6cd"), ("#35564a", "#c2cf8e")])
    canvas.fade((150, 0, WIDTH, HEIGHT), *sky)
    for _ in range(36):
        x, y = random.randrange(220, WIDTH), round(random.triangular(100, HEIGHT + 40, HEIGHT))
        canvas.disc(x, y, random.choice([22, 38, 60]), random.choice([LAMPLIGHT, "#fff"]), 0.16)
    canvas.fill((146, 70, 166, 270), IRON, 6)
    canvas.fill((150, 112, 1150, 128), IRON)
    canvas.disc(1156, 120, 16, IRON)
    canvas.polygon([(160, 236), (280, 124), (296, 124), (160, 252)], IRON)
    for x in (390, 990):
        for y in range(124, 220, 20):
            canvas.fill((x, y, x + 10, y + 22), IRON, 5)
    sign = 270, 216, 1120, 700
    paper, ink = random.choice([(palette.paint, palette.accent), (CREAM, palette.paint)])
    canvas.fill((266, 216, 1126, 708), mix(paper, "#000", 0.5), 26)
    _enamel(canvas, sign, paper, ink)
    if lines == 1:
        return [Slot("name", inset(sign, 50), ink)]
    canvas.fill((595, 536, 795, 540), ink)
    return [Slot("name", (330, 270, 1060, 520), ink), Slot("slogan", (360, 562, 1030, 648), ink)]


def _bricks(canvas: Canvas, palette: Palette, width: int = WIDTH) -> None:
    canvas.masonry(palette.wall, mix(palette.wall, "#8f887c", 0.7), (96, 34), width)


def _framed(canvas: Canvas, box: Rectangle, frame: str, inside: str, width: int) -> None:
    canvas.fade(box, mix(frame, "#fff", 0.1), mix(frame, "#000", 0.15))
    canvas.fill(inset(box, width), inside)


def _enamel(canvas: Canvas, box: Rectangle, paper: str, ink: str) -> None:
    canvas.fill(box, paper, 24)
    canvas.fill(inset(box, 14), ink, 14)
    canvas.fill(inset(box, 18), paper, 10)


def _window(canvas: Canvas, box: Rectangle, palette: Palette) -> None:
    left, top, right, bottom = box
    canvas.fill(inset(box, -6), mix(palette.paint, "#000", 0.55))
    canvas.fade(box, "#33291f", "#a87c48")
    for x in range(left + 110, right, 230):
        _lamp(canvas, x, top, top + 44, IRON)
    for y in (top + 190, top + 275, bottom - 8):
        _jars(canvas, left + 14, right - 14, y)
        canvas.fill((left, y, right, y + 8), "#4a3220")
    for x, width in ((left + 190, 90), (left + 305, 26)):
        streak = [(x, top), (x + width, top), (x + width - 170, bottom), (x - 170, bottom)]
        canvas.polygon(streak, "#fff", 0.08)


def _awning(canvas: Canvas, palette: Palette) -> None:
    canvas.glow((120, 280, 1160, 340), "#000", 14, 0.5)
    stripe = mix(palette.paint, "#fff", 0.12)
    for i in range(19):
        colour = CREAM if i % 2 else stripe
        back, front = 127 + 54 * i, 70 + 60 * i
        canvas.fill((front, 268, front + 60, 328), mix(colour, "#000", 0.14), 28)
        canvas.fill((front, 286, front + 60, 300), mix(colour, "#000", 0.14))
        canvas.polygon([(back, 216), (back + 55, 216), (front + 61, 288), (front, 288)], colour)
    canvas.glow((127, 212, 1153, 222), "#000", 6, 0.4)


def _lamp(canvas: Canvas, x: int, ceiling: int, y: int, colour: str) -> None:
    canvas.glow((x - 40, y + 20, x + 40, y + 90), LAMPLIGHT, 30, 0.7)
    canvas.fill((x - 1, ceiling, x + 2, y), IRON)
    canvas.disc(x, y + 36, 12, "#fff6dc")
    canvas.polygon([(x - 10, y), (x + 10, y), (x + 42, y + 36), (x - 42, y + 36)], colour)


def _jars(canvas: Canvas, left: int, right: int, shelf: int) -> None:
    random = canvas.random
    while (width := random.choice([26, 34, 44])) + left < right:
        top, colour = shelf - random.choice([36, 46, 58]), random.choice(_WARES)
        canvas.fill((left + 4, top - 6, left + width - 4, top + 2), mix(colour, "#000", 0.55))
        canvas.fill((left, top, left + width, shelf), mix(colour, "#3a2a1a", 0.2), 6)
        canvas.fill((left, shelf - 24, left + width, shelf - 10), mix(colour, CREAM, 0.65))
        left += width + random.choice([6, 10, 28])


def _shrub(canvas: Canvas, x: int, ground: int) -> None:
    random = canvas.random
    canvas.glow((x - 36, ground - 6, x + 48, ground + 6), "#000", 6, 0.5)
    canvas.disc(x, ground - 125, 54, mix(_LEAF, "#000", 0.4))
    for _ in range(90):
        across, up = round(random.triangular(-62, 62)), round(random.triangular(-62, 62))
        leaf = mix(_LEAF, "#c5dc86", round(random.random() * (up + 62) / 170, 2))
        canvas.disc(x + across, ground - 125 - up, random.choice([6, 9, 12]), leaf)
    rim = ground - 72
    canvas.polygon([(x - 42, rim), (x + 42, rim), (x + 30, ground), (x - 30, ground)], "#a8583a")
    canvas.fill((x - 47, rim - 6, x + 47, rim + 10), "#c06d49", 3)
