"""The HTML page, in Debian's Chromium."""

import html
import json
import re
import tempfile

from PIL import Image

from guards.preview import page as pages
from guards.preview import terminal
from guards.preview.changes import Changes
from guards.system.git import Git
from tests.preview.content import png, tiled
from tests.preview.unity_files import meta
from tests.support.repo import need

NASTY = "<img src=x onerror=document.title=1>[red]\x1b[31m"


def changed(make_repo):
    repo = make_repo({"a.png": png(4, 4, "#ff00ff"), "a.tmx": tiled([1, 1])[1], "a.csv": "id,v\nx,1\n", "a.txt": "1\n"})
    repo.with_remote()
    files = {
        "a.png": png(4, 4, "#00ffff"),
        "a.tmx": tiled([1, 2])[1],
        "a.csv": f"id,v\nx,{NASTY}\n",
        "a.txt": "</pre><script>document.title=1</script>",
    }
    repo.commit(
        NASTY,
        {
            **files,
            NASTY: "",
            "a.svg": '<svg xmlns="http://www.w3.org/2000/svg"><script>top.document.title=1</script></svg>',
        },
    )
    return repo


def chromium(repo, *flags):
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--window-size=1200,1600",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    with tempfile.TemporaryDirectory() as short:  # Chromium puts a socket there, and those paths end at 108 bytes
        done = repo.run(need("chromium"), *options, *flags, (repo.root / "page.html").as_uri(), env={"TMPDIR": short})
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_names_and_contents_stay_text(make_repo):
    repo = changed(make_repo)
    screen = repo.guards("preview", "--html", "page.html").stdout
    assert "\x1b" not in screen
    assert screen.count("[red]\\x1b[31m") == 3
    page = chromium(repo, "--dump-dom")
    assert "<title>Guards preview" in page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert [source[:11] for source in re.findall(r'<img [^>]*src="?([^" ]*)', page)] == ["data:image/"] * 6
    assert '<path class="changed" d="M16 0 16 16M16 0 32 0M16 16 32 16M32 0 32 16"' in page
    assert '<td class="where">x.v</td><td class="before">1</td>' in page


def test_it_is_drawn_in_light_and_dark_with_both_images(make_repo):
    repo = changed(make_repo)
    repo.guards("preview", "--html", "page.html")
    for scheme, is_light in ((1, True), (0, False)):
        chromium(repo, f"--blink-settings=preferredColorScheme={scheme}", "--screenshot=shot.png")
        with Image.open(repo.root / "shot.png") as shot:
            colours = {colour for _, colour in shot.convert("RGB").getcolors(1 << 20)}
            assert (shot.convert("L").getpixel((2, 2)) > 128) == is_light
        assert {(255, 0, 255), (0, 255, 255)} <= colours


def described(repo):
    changes = Changes(Git(str(repo.root), repo.env), "HEAD~", "HEAD")
    changes.describe(with_views=True)
    return changes.files


def test_any_sections_make_a_page_that_needs_no_repository(make_repo):
    repo = make_repo({"mobs/a.json": json.dumps({name: {"hp": 1} for name in "abcde"}), "b.txt": "a red fox\n"})
    new = {"mobs/a.json": json.dumps({name: {"hp": 2} for name in "abcde"}), "b.txt": "a tan fox\n".encode("utf-16")}
    repo.commit("Change", new)
    files = described(repo)
    files[0].writers = ["designer", NASTY]
    repo.sh("rm -rf .git")
    page = pages.render_changes(NASTY, [pages.Section(NASTY, [NASTY], files), pages.Section("Turn 2", [], [])])
    assert "<img" not in page
    assert "by designer, &lt;img" in page
    assert "hp: 1 -&gt; 2 <small>5 times" in page
    assert "a <ins>tan</ins> fox" in page
    assert page.index('href="#file-1-1"') < page.index("<article")
    assert "by designer" in terminal.file_lines(files)[0]


def test_a_meta_file_joins_its_assets_card_and_additions_have_no_before_column(make_repo):
    repo = make_repo({"a.json": "{}", "a.json.meta": meta("a" * 32)})
    repo.commit("Change", {"a.json": '{"hp": 1}', "a.json.meta": meta("a" * 32, "maxTextureSize: 32")})
    page = pages.render_changes("Changes", [pages.Section("All", [], described(repo))])
    (card,) = re.findall(r"<article.*?</article>", page, re.DOTALL)
    assert re.findall(r"<thead>.*</thead>", card) == [
        "<thead><tr><th>Where</th><th>Added</th></tr></thead>",
        "<thead><tr><th>Where</th><th>Before</th><th>After</th></tr></thead>",
    ]
    assert "Max Size" in card
    assert "hp: added, 1 (+1)" in page


def test_nothing_is_cut_off_on_a_phone(make_repo):
    repo = make_repo({"w" * 200 + ".csv": f"id,v\n{'k' * 300},{'a' * 300}\n", "a.png": png(2000, 10)})
    repo.commit("Change", {"w" * 200 + ".csv": f"id,v\n{'k' * 300},{'b' * 300}\n", "a.png": png(3000, 10)})
    page = pages.render_changes("Changes", [pages.Section("All", [], described(repo))])
    measure = "document.title = 'widest ' + Math.max(...[...frames[0].document.querySelectorAll('td, img, a')].map("
    measure += "each => each.getBoundingClientRect().right))"
    repo.write("page.html", f'<iframe width="360" onload="{measure}" srcdoc="{html.escape(page)}"></iframe>')
    widest = re.search(r"<title>widest ([\d.]+)", chromium(repo, "--dump-dom"))
    assert 250 < float(widest[1]) <= 360
