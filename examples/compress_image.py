"""Compress a photograph to a few colours by k-means, and show the result for several K.

    python examples/compress_image.py photo.jpg
    python examples/compress_image.py photo.jpg --colors 3 10 --output results

This needs Pillow.
"""

import argparse
import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

import gmmfast

PANEL_SIDE = 480
CAPTION_HEIGHT = 20
COLUMNS = 3


def contact_sheet(pictures: dict[str, Image.Image]) -> Image.Image:
    """Lay out upright thumbnails, each under its caption."""
    panels = [ImageOps.exif_transpose(picture).convert("RGBA") for picture in pictures.values()]
    panels = [ImageOps.contain(panel, (PANEL_SIDE, PANEL_SIDE)) for panel in panels]
    width, height = panels[0].width, panels[0].height + CAPTION_HEIGHT
    n_rows = -(-len(panels) // COLUMNS)
    sheet = Image.new("RGB", (min(COLUMNS, len(panels)) * width, n_rows * height), "white")
    for position, (caption, panel) in enumerate(zip(pictures, panels, strict=True)):
        left, top = position % COLUMNS * width, position // COLUMNS * height
        ImageDraw.Draw(sheet).text((left + 4, top + 4), caption, fill="black")
        sheet.paste(panel, (left, top + CAPTION_HEIGHT), mask=panel)
    return sheet


def compress(path: Path, color_counts: list[int], output: Path | None) -> Image.Image:
    """Print a line for each K, and return all the results as one picture."""
    with Image.open(path) as photograph:
        pictures = {"original": photograph.copy()}
        print(f"{'K':>5} {'PSNR (dB)':>10} {'ratio':>7} {'PNG bytes':>10}")
        for k in color_counts:
            result = gmmfast.quantize(photograph, k, random_state=0)
            png = io.BytesIO()
            result.save(png)
            print(f"{k:5} {result.psnr:10.2f} {result.compression_ratio:7.1f} {png.tell():10}")
            if output:
                output.mkdir(parents=True, exist_ok=True)
                result.save(output / f"{path.stem}-{k}.png")
            caption = f"K = {k}: {result.psnr:.1f} dB, {result.compression_ratio:.1f} to 1"
            pictures[caption] = Image.open(png)
    return contact_sheet(pictures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photograph", type=Path)
    parser.add_argument("--colors", type=int, nargs="+", default=[2, 4, 16, 64, 256], metavar="K")
    parser.add_argument("--output", type=Path, help="write PNG files here, and open no viewer")
    arguments = parser.parse_args()
    try:
        sheet = compress(arguments.photograph, arguments.colors, arguments.output)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if arguments.output:
        sheet.save(arguments.output / f"{arguments.photograph.stem}-comparison.png")
    else:
        sheet.show()


if __name__ == "__main__":
    main()
