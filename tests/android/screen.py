"""The APK's page in Chromium at a phone's size, joined to the app's Java."""

import re
import zipfile
from contextlib import contextmanager

TABS = ("Answer", "History", "Instrument")
PHONE = {"width": 390, "height": 720}
# Java's reply is a script, which DevTools may run although the page itself may not.
BRIDGE = "window.android = {send: (ticket, request) => { toJava(ticket, request); }}"

# Every visible text's size and contrast, every button's size, and the page's width.
MEASURE = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shown = all("body *").filter((node) => node.getClientRects().length);
  const texts = shown.filter((node) => [...node.childNodes].some((child) => child.data?.trim()));
  const boxes = all("button, input, select, summary").flatMap((node) => [...node.getClientRects()]);
  return {
    font: Math.min(...texts.map((node) => parseFloat(getComputedStyle(node).fontSize))),
    contrast: Math.min(...texts.map((node) => {
      const ratio = light(getComputedStyle(node).color) / light(behind(node));
      return Math.max(ratio, 1 / ratio);
    })),
    target: Math.min(...boxes.map((box) => Math.min(box.width, box.height))),
    right: Math.max(...shown.map((node) => node.getBoundingClientRect().right)),
    overflow: Math.max(...all("main, section").map((node) => node.scrollWidth - node.clientWidth)),
  };
}"""


@contextmanager
def phone_screen(browser, app, apk, folder, scale=1):
    """The page, offline. A script error, a dialog or any request but its own is a failure."""
    with zipfile.ZipFile(apk) as archive:
        address = (folder / archive.extract("assets/page.html", folder)).as_uri()
    context = browser.new_context(
        viewport=PHONE, device_scale_factor=scale, is_mobile=True, has_touch=True, offline=True
    )
    page, problems = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url != address and problems.append(sent.url))
    tools = context.new_cdp_session(page)

    def relay(ticket, request):
        tools.send("Runtime.evaluate", {"expression": app.order("page", ticket, request)})

    page.expose_function("toJava", relay)
    page.add_init_script(BRIDGE)
    page.goto(address)
    yield page
    context.close()
    assert not problems, problems


def tap(page, text):
    within = page.locator("nav") if text in TABS else page
    within.get_by_role("button", name=re.compile(re.escape(text))).first.tap()


def see(page, text):
    page.get_by_text(text).first.wait_for()


def give(page, app, *paths):
    app.order("pick", *paths)
    tap(page, "Open files")
    see(page, paths[-1].name[:10])


def assert_fit_for_the_field(page):
    measured = page.evaluate(MEASURE)
    assert measured["font"] >= 16
    assert measured["contrast"] >= 7
    assert measured["target"] >= 56
    assert measured["right"] <= PHONE["width"]
    assert measured["overflow"] == 0


def main_text(page):
    return page.inner_text("main")


def on_screen(page, selector):
    """Whether all that it selects can be read without scrolling."""
    boxes = [each.bounding_box() for each in page.locator(selector).all()]
    foot = page.locator("nav").bounding_box()["y"]
    return bool(boxes) and all(0 <= box["y"] <= foot - box["height"] for box in boxes)
