"""Makes docs/preview.png: `guards preview --html` on a made-up game, drawn by Chromium."""

import io
import json
import tempfile

from PIL import Image, ImageDraw

from benchmarks.measure import scratch
from tests.support.repo import PROJECT


def slime(colour, size):
    image = Image.new("RGBA", (size, size))
    draw = ImageDraw.Draw(image)
    draw.ellipse((1, size // 4, size - 2, size - 2), colour)
    draw.point([(size // 3, size // 2), (size - size // 3 - 1, size // 2)], "black")
    image.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def town(is_new):
    def tile(x, y):
        if is_new and (y == 5 and 3 < x < 15 or x == 14 and 5 < y < 9):
            return 3
        return int(x < 8 and not (is_new and x < 3 and y < 2))

    tiles = ",".join(str(tile(x, y)) for y in range(10) for x in range(20))
    chest = (
        f'<objectgroup id="2" name="things"><object id="1" name="chest" x="{64 if is_new else 16}" '
        'y="32"/></objectgroup>'
    )
    return f'<map><layer id="1" name="ground" width="20"><data encoding="csv">{tiles}</data></layer>{chest}</map>'


def content(is_new):
    mobs = [{"id": "goblin", "hp": 45 if is_new else 30}, {"id": "slime", "speed": 2 if is_new else 1}]
    return {
        "art/slime.png": slime(*(("#8a5cf5", 24) if is_new else ("#3fb950", 16))),
        "maps/town.tmx": town(is_new),
        "mobs.json": json.dumps(mobs),
    }


if __name__ == "__main__":
    with scratch() as make, tempfile.TemporaryDirectory() as short:
        game = make("game", {"guards.yaml": "version: 1", "prices.csv": "item,price\nsword,10\n", **content(False)})
        colleague = game.with_remote()
        colleague.commit("Make swords dearer", {"prices.csv": "item,price\nsword,12\n"})
        colleague.git("push", "-q")
        game.commit("Build the east road, toughen the mobs", content(True), env={"GUARDS_ROLE": "designer"})
        game.guards("preview", "--html", "../page.html")
        options = [
            "--headless",
            "--no-sandbox",
            "--hide-scrollbars",
            "--window-size=1150,800",
            f"--screenshot={PROJECT}/docs/preview.png",
        ]
        assert game.run("chromium", *options, game.root.with_name("page.html"), env={"TMPDIR": short}).returncode == 0
