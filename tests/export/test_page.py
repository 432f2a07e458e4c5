import itertools
from contextlib import contextmanager

import browser
import numpy as np
import pytest
import reels
from PIL import Image

from isoloss.export.page import Control, State, write_page

PICTURES = reels.slides(24, 250, 141)
FILM = [Control("step", [f"{step} of 23" for step in range(24)], 0, True)]
SETTINGS = [
    Control("λ", ["0", "1"], 1),
    Control("rate", ["a", "b", "c"], 0, True),
    Control("batch", list("1248"), 2),
]


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as launched:
        yield launched


def states(pictures):
    for number, frame in enumerate(reels.reused(pictures)):
        yield State(frame.pixels, {"loss": f"{number}.5", "8": "second"}, f"picture {number}")


def save(folder, controls=FILM, pictures=PICTURES, **options):
    options = {"title": "Title", "caption": "Caption", "states": states(pictures), "fps": 10} | options
    write_page(folder / "a.html", controls=controls, **options)
    return folder / "a.html"


@contextmanager
def opened(chromium, path, **options):
    with browser.visit(chromium, path.as_uri(), **options) as tab:
        tab.page.wait_for_selector("main:not([aria-busy])")
        yield tab
        assert tab.errors == []
        assert [address for address in tab.requests if not address.startswith("data:")] == [path.as_uri()]


def assert_shows(tab, number, pictures=PICTURES):
    assert tab.page.get_by_role("img").get_attribute("aria-label") == f"picture {number}"
    assert tab.page.locator("dt, dd").all_inner_texts() == ["loss", f"{number}.5", "8", "second"]
    assert np.array_equal(tab.pixels("canvas"), pictures[number][..., :3])


def test_buttons_keys_and_scrubber_step_through_a_film(chromium, tmp_path):
    with opened(chromium, save(tmp_path)) as tab:
        assert_shows(tab, 0)
        presses = [
            ("ArrowLeft", 0),
            ("ArrowRight", 1),
            ("End", 23),
            ("ArrowRight", 23),
            ("ArrowLeft", 22),
            ("Home", 0),
        ]
        for key, number in presses:
            tab.page.keyboard.press(key)
            assert_shows(tab, number)
        scrubber = tab.page.get_by_label("step", exact=True)
        for number in [17, 3, 11]:
            scrubber.fill(str(number))
            assert_shows(tab, number)
        scrubber.press("ArrowRight")
        assert_shows(tab, 12)
        for name, number in [("Step forward", 13), ("Step back", 12)]:
            tab.page.get_by_role("button", name=name).click()
            assert_shows(tab, number)
        assert scrubber.get_attribute("aria-valuetext") == tab.page.inner_text(".value") == "12 of 23"


def test_a_film_plays_at_its_pace_pauses_ends_and_replays(chromium, tmp_path):
    with opened(chromium, save(tmp_path)) as tab:
        clock = tab.page.clock
        clock.install(time=0)
        clock.pause_at(10_000)
        tab.page.keyboard.press("Space")
        clock.run_for(560)
        assert_shows(tab, 5)
        tab.page.get_by_role("button", name="Pause").click()
        clock.run_for(500)
        assert_shows(tab, 5)
        tab.page.keyboard.press("Space")  # the button has the focus now, and must not be pressed twice
        clock.run_for(2000)
        assert_shows(tab, 23)
        tab.page.get_by_role("button", name="Play").click()
        clock.run_for(260)
        assert_shows(tab, 2)
        tab.page.get_by_role("slider").fill("9")
        clock.run_for(500)
        assert_shows(tab, 9)


def test_sliders_choose_states_in_row_major_order(chromium, tmp_path):
    # Noise shares no tiles, so it spans several sheets. The last pictures reuse the first ones' tiles.
    pictures = [picture | 0xFC for picture in reels.noise(22, 320, 200)]
    pictures += pictures[:2]
    settings = list(itertools.product(range(2), range(3), range(4)))
    with opened(chromium, save(tmp_path, SETTINGS, pictures)) as tab:
        assert_shows(tab, settings.index((1, 0, 2)), pictures)
        for number in [23, 0, 21, 6, 15]:
            for control, index in zip(SETTINGS, settings[number], strict=True):
                tab.page.get_by_label(control.label, exact=True).fill(str(index))
            assert_shows(tab, number, pictures)
        tab.page.get_by_role("button", name="Step forward").click()
        assert_shows(tab, 19, pictures)


def test_users_text_stays_text_and_fits_a_phone(chromium, tmp_path):
    text = '</script><b>a</b> &amp; <!-- "$title" ${x} \\ é😀 ' + "long_column_name" * 8
    state = State(reels.flat((1, 2, 3), 1280, 720), {text: text}, text)
    path = save(tmp_path, [Control(text, [text])], title=text, caption=text, states=[state], dark=True)
    with opened(chromium, path, viewport={"width": 320, "height": 640}, is_mobile=True) as tab:
        assert tab.page.locator("h1, label, .value, dt, dd, #caption").all_text_contents() == [text] * 6
        assert tab.page.title() == tab.page.get_by_role("img").get_attribute("aria-label") == text
        assert tab.page.locator("b, button").count() == 0
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 320
        box = tab.page.locator("canvas").bounding_box()
        assert box["width"] / box["height"] == pytest.approx(16 / 9, abs=0.01)
        assert box["width"] > 280
        assert tab.page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"
        assert tab.page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none'")


def test_pictures_lose_colors_and_then_pixels_to_fit(chromium, tmp_path):
    pictures = [reels.slides(30, 256, 144, seed)[-1] for seed in range(24)]
    size = save(tmp_path, pictures=pictures).stat().st_size
    widths = []
    while not widths or widths[-1] > 160:
        limit = size - 1
        size = save(tmp_path, pictures=pictures, max_bytes=limit).stat().st_size
        assert size <= limit
        with opened(chromium, tmp_path / "a.html") as tab:
            shown = tab.pixels("canvas")
        height, width, _ = shown.shape
        widths.append(width)
        # Repeating each pixel first makes the box filter an exact average over areas.
        fine = Image.fromarray(pictures[0][..., :3].repeat(30, axis=0).repeat(30, axis=1))
        error = np.abs(shown - np.array(fine.resize((width, height), Image.Resampling.BOX), int))
        assert error.mean() < 1.5
        assert error.max() < 80
    assert widths[0] == 256


def test_the_same_input_gives_the_same_bytes(tmp_path):
    first = save(tmp_path).read_bytes()
    assert save(tmp_path).read_bytes() == first


def test_what_pictures_share_is_stored_once(tmp_path):
    (picture,) = reels.noise(1, 256, 256)
    pictures = [picture.copy() for _ in range(24)]
    for step, marked in enumerate(pictures):
        marked[step, step, :3] = 0
    assert save(tmp_path, pictures=pictures).stat().st_size < 2 * picture.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"pictures": reels.noise(24), "max_bytes": 20_000},
            "must fit 20,000 bytes, but its 24 pictures need",
        ),
        ({"pictures": PICTURES[:5]}, "expected 24 states.* got 5"),
        ({"pictures": PICTURES * 2}, "expected 24 states.* got more"),
        ({"states": [State(PICTURES[0], {}, ""), State(PICTURES[0][1:], {}, "")]}, "one size"),
        ({"controls": []}, "at least one control"),
        ({"controls": FILM * 2}, "at most one control may play"),
        ({"controls": [Control("λ", [])]}, "'λ' needs a list"),
        ({"controls": [Control("λ", ["1"], 1)]}, "default index of 'λ'"),
        ({"controls": [Control("λ", ["1"] * 200)] * 2}, "40,000, past the limit"),
        ({"fps": -1}, "fps"),
    ],
)
def test_bad_input_is_named(tmp_path, options, message):
    with reels.old_file_survives(tmp_path / "a.html"), pytest.raises(ValueError, match=message):
        save(tmp_path, **options)


def test_a_full_disk_leaves_the_old_file(tmp_path):
    with reels.old_file_survives(tmp_path / "a.html"), reels.disk_fills_after(5000):
        save(tmp_path)
