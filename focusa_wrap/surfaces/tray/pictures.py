"""An outline when idle, filled in focus, a pulse for candidates, and a dark ring for trouble."""

from PIL import Image, ImageDraw

NAVY, DARK, LIGHT = (111, 139, 189), (38, 42, 51), (232, 232, 228)
SIZE, DRAWN = 64, 256  # it is drawn large and scaled down, for smooth edges


def picture(state: str, swollen: bool = False) -> Image.Image:
    image = Image.new("RGBA", (DRAWN, DRAWN), (*NAVY, 0))
    draw, middle = ImageDraw.Draw(image), (DRAWN / 2, DRAWN / 2)
    if state == "candidates":
        draw.circle(middle, 124 if swollen else 104, fill=(*NAVY, 70 if swollen else 120))
        draw.circle(middle, 64, fill=NAVY)
    elif state == "error":  # with a light edge, or a dark bar would hide it
        draw.circle(middle, 104, outline=LIGHT, width=64)
        draw.circle(middle, 96, outline=DARK, width=48)
    else:
        draw.circle(middle, 88, fill=NAVY if state == "focused" else None, outline=NAVY, width=18)
    return image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)
