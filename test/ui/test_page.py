"""The owner's page in a real browser, against the real nodes."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.types import Box
from support.browser import DESK, PHONE, chromium, expect, look_at, page_at
from support.filming import filming
from support.page import go, link_of, name_it, on_screen, press, receipt
from support.ros import Robot
from support.things import Things

MARKUP = "<img src=x onerror=alert(1)> & y"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def upload(page, name, content):
    file = {"name": name, "mimeType": "image/jpeg", "buffer": content}
    page.get_by_label("Teach from a photo").set_input_files(file)


def as_a_phone_saves_it(pixels):
    """Twelve megapixels, lying on its side, with a tag that says so."""
    image = Image.fromarray(pixels[..., ::-1]).resize((4000, 3000)).rotate(90, expand=True)
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    image.save(file, "JPEG", exif=exif)
    return file.getvalue()


def test_an_owner_teaches_and_corrects_with_a_phone(tmp_path, browser):
    world = simulated_world()
    drive = Drive(world, ["ball", "hedgehog"], speed=0, seconds=0.4, light=1.0)
    frames, (ball, hedgehog) = [frame.pixels for frame in drive], drive[0].objects
    with Robot(tmp_path) as robot:
        web = robot.start("web", port=0)
        robot.start_recognizer(crop="objects")
        link, view = link_of(robot, web), f"{robot.namespace}/recognizer/view/compressed"
        assert not robot.node.count_subscribers(view)

        def named(truth):
            objects = robot.next(robot.results)["objects"]
            return max(objects, key=lambda each: Box(*each["box"]).iou(truth.box))["label"]

        with page_at(browser, link, PHONE) as page:
            picture = page.get_by_alt_text("The camera's picture")
            with filming(robot, frames):
                expect(page.get_by_role("button", name="unknown")).to_have_count(2)
                x, y, width, height = hedgehog.box
                page.touchscreen.tap(*on_screen(picture, x + width / 2, y + height / 2))
                expect(page.get_by_role("button", name="Resume")).to_be_visible()
                look_at(page, "phone-frozen")
                name_it(page, MARKUP)
                receipt(page, f"Taught “{MARKUP}”")

                page.mouse.move(*on_screen(picture, *ball.box[:2]))
                page.mouse.down()
                page.mouse.move(*on_screen(picture, *np.add(ball.box[:2], ball.box[2:])), steps=3)
                page.mouse.up()
                name_it(page, "ball")
                receipt(page, "Taught “ball” (1 frame)")
                assert (named(ball), named(hedgehog)) == ("ball", MARKUP)

                press(page, "Draw a box")
                for key in ("ArrowLeft", "Shift+ArrowUp", "Tab", "Tab"):
                    page.keyboard.press(key)
                page.keyboard.type("lawn\n")
                receipt(page, "Taught “lawn”")
                press(page, "Undo")
                receipt(page, "Undid teaching “lawn”")
                press(page, "Resume")
            expect(page.get_by_text("Stale: this picture")).to_be_visible()
            look_at(page, "phone-stale")

            go(page, "Objects")
            card = page.get_by_role("article").filter(has_text=MARKUP)
            press(card, "Harmless")
            expect(card.get_by_role("button", name="Harmless", pressed=True)).to_be_visible()
            press(card, "Rename")
            name_it(page.get_by_role("dialog"), "Igel")
            receipt(page, f"Renamed “{MARKUP}” to “Igel”")
            card = page.get_by_role("article").filter(has_text="Igel")
            press(card, "Lessons")
            expect(card.get_by_alt_text("Lesson of Igel")).to_have_count(1)
            look_at(page, "phone-objects")
            press(card, "Remove")
            expect(card).to_have_count(0)
            press(page, "Undo")
            press(card, "Forget")
            press(page.get_by_role("dialog"), "Yes, forget it")
            receipt(page, "Forgot “Igel”")

            upload(page, "IMG_1.heic", b"\0\0\0\x18ftypheic" + bytes(100))
            receipt(page, "HEIC")
            boot = Drive(world, ["boot"], speed=0, seconds=0.1, light=1.0)[0]
            upload(page, "IMG_2.jpg", as_a_phone_saves_it(boot.pixels))
            marked = page.get_by_role("button", pressed=True).first
            expect(page.get_by_alt_text("Your photo")).to_be_visible()
            x, y, width, height = boot.objects[0].box
            x, y = on_screen(page.get_by_alt_text("Your photo"), x + width / 2, y + height / 2)
            box = marked.bounding_box()
            assert 0 < x - box["x"] < box["width"] and 0 < y - box["y"] < box["height"]
            look_at(page, "phone-photo")
            name_it(page, "boot")
            receipt(page, "Taught “boot” from your photo")
            assert robot.show([boot.pixels])[-1]["label"] == "boot"

            robot.wait(lambda: not robot.node.count_subscribers(view))  # Nobody looks at Now.
            web.stop()
            expect(page.get_by_role("alert")).to_contain_text("connection is lost")
            look_at(page, "phone-lost")
            robot.start("web", port=link.rstrip("/").rpartition(":")[2])
            expect(page.get_by_text("connection is lost")).to_have_count(0)


def test_a_new_owner_gets_to_autonomous_with_the_page_alone(tmp_path, browser):
    things, kinds = Things(classes=3, dimension=48, look=0.25, noise=0.1), ["leaf", "toy", "cat"]
    with Robot(tmp_path) as robot:
        web = robot.start("web", port=0)
        robot.start("supervisor")
        recognizer = robot.start_recognizer(input="features")
        for kind in [0] * 12 + [1] * 7 + [2] * 5:
            robot.show(things.frames(kind, 4))
        with page_at(browser, link_of(robot, web), DESK) as page:
            expect(page.get_by_text("What helps: Name what it finds")).to_be_visible()
            expect(page.get_by_role("link", name="Review 24")).to_be_visible()
            go(page, "Review")
            cards = page.get_by_role("article")
            expect(cards.first).to_contain_text("Seen 12 times")
            cards.first.get_by_role("button", name="Take out").last.click()
            expect(cards).to_have_count(4)
            press(cards.last, "Dismiss")
            expect(cards).to_have_count(3)
            press(page, "Undo")
            expect(cards.first).to_contain_text("Seen 12 times")

            # The list reloads after an answer, while the owner is in the middle of the next name.
            held = []
            page.route("**/lookup/inbox?*", lambda route: held.append(route), times=1)
            name_it(cards.filter(has_text="Seen 12 times"), "leaf")
            receipt(page, "Taught “leaf” from 12 finds")
            cards.filter(has_text="Seen 5 times").get_by_role("combobox").press_sequentially("ct")
            page.keyboard.press("ArrowLeft")
            robot.wait(lambda: page.wait_for_timeout(10) or held)[0].continue_()
            expect(cards).to_have_count(2)
            page.keyboard.type("a\n")
            receipt(page, "Taught “cat” from 5 finds")
            name_it(cards.filter(has_text="Seen 7 times"), "toy")
            receipt(page, "Taught “toy” from 7 finds")
            expect(page.get_by_text("Nothing to review")).to_be_visible()

            go(page, "Now")
            for kind in range(45):
                assert robot.show(things.frames(kind % 3, 4))[-1]["label"] == kinds[kind % 3]

            def drive_on():  # Calibration has a low priority, and the frames must not go stale.
                robot.show(things.frames(len(robot.results) % 3, 4))
                page.wait_for_timeout(1000)
                return page.get_by_role("heading", name="Autonomous").is_visible()

            robot.wait(drive_on, 240)
            go(page, "Competence")
            expect(page.get_by_text(re.compile(r"90 % interval: \d+ % to \d+ %"))).to_be_visible()
            expect(page.get_by_text(re.compile(r"Autonomous: \d+ s"))).to_be_visible()

            robot.show(things.frames(2, 4))
            robot.teach("toy")
            go(page, "Objects")
            expect(cards.first).to_contain_text(re.compile(r"Estimated accuracy \d+ %"))
            expect(page.get_by_text("Taught as “toy”, but it looks like “cat”")).to_be_visible()
            look_at(page, "desk-objects")
            press(page, "It is “cat”")
            expect(page.get_by_text("Suspect lessons")).to_be_hidden()

            recognizer.stop()
            expect(page.get_by_role("alert")).to_contain_text("The robot is silent")
            robot.start_recognizer(input="features", learning=False)
            expect(page.get_by_role("alert")).to_contain_text("Learning is switched off")
            press(cards.first, "Harmless")
            receipt(page, "Learning is switched off on this robot, so nothing was changed")
            go(page, "Competence")
            expect(page.get_by_role("listitem").filter(has_text="Delegating:")).to_be_visible()
            expect(page.get_by_text(re.compile(r"Autonomous: \d+ s"))).to_be_visible()
            look_at(page, "desk-competence")
