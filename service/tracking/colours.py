"""Colours for runs. The UI's own choices are often hard to tell apart."""

import colorsys

COLOUR = "mlflow.runColor"
# Okabe and Ito's palette.
PALETTE = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#555555", "#56B4E9", "#F0E442"]
CANDIDATE, CHOSEN_CANDIDATE = "#9DB8CC", PALETTE[0]
DARKEST, LIGHTEST = 0.2, 0.8
GOLDEN_STEP = 0.382  # Of the range, so that no number of shades repeats one, and the first few lie far apart.


def colour(hue: int, shade: int) -> str:
    """Both are counted from 0. Shade 0 is the palette's own."""
    lap, place = divmod(hue, len(PALETTE))
    angle, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(PALETTE[place][1:])))
    share = (lightness - DARKEST) / (LIGHTEST - DARKEST)
    lightness = DARKEST + (LIGHTEST - DARKEST) * ((share + shade * GOLDEN_STEP) % 1)
    parts = colorsys.hls_to_rgb((angle + lap * GOLDEN_STEP) % 1, lightness, saturation)
    return "#" + bytes(round(255 * part) for part in parts).hex().upper()
