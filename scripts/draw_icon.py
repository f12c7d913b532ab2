"""Draw the brand icon, a speech bubble that holds a history line. It needs Pillow."""

from pathlib import Path

from PIL import Image, ImageDraw

BRAND = Path(__file__).parents[1] / "custom_components" / "ha_claude_mcp" / "brand"
# Drawn large and scaled down, because Pillow does not smooth edges.
CANVAS = 2048
TEAL, WHITE, AMBER = "#0f8b8d", "#ffffff", "#ffc145"
LINE = [(340, 1130), (690, 720), (1020, 1120), (1590, 560)]


def main() -> None:
    image = Image.new("RGBA", (CANVAS, CANVAS), f"{TEAL}00")
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, CANVAS, 1660), 400, TEAL)
    draw.polygon([(420, 1600), (420, CANVAS), (1000, 1600)], TEAL)
    draw.line(LINE, WHITE, 160)
    for point in LINE:
        draw.circle(point, 80, WHITE)
    draw.circle(LINE[-1], 270, TEAL)
    draw.circle(LINE[-1], 200, AMBER)
    for name, size in (("icon.png", 256), ("icon@2x.png", 512)):
        image.resize((size, size), Image.Resampling.BOX).save(BRAND / name, optimize=True)


if __name__ == "__main__":
    main()
