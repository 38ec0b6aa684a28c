"""A front and a rear camera, through the real nodes to one map and a browser."""

import itertools
import math
import threading

import numpy as np

from lvq_perception.data.drive import Drive, simulated_world
from support.browser import PHONE, chromium, expect, look_at, page_at
from support.page import link_of, name_it, receipt
from support.ros import Robot, header

from nav_msgs.msg import OccupancyGrid, Odometry  # isort: skip
from sensor_msgs.msg import CameraInfo, Image, PointCloud2  # isort: skip

from lvq_perception.ros.convert.messages import LATCHED, image_message  # isort: skip

WORLD = simulated_world()
REAR, FRONT = (Drive(WORLD, [kind], speed=0, seconds=0.2, light=1.0) for kind in WORLD.labels[:2])


def state(grid, x, y):
    corner, side = grid.info.origin.position, grid.info.resolution
    return grid.data[int((y - corner.y) / side) * grid.info.width + int((x - corner.x) / side)]


def test_both_fill_one_map_and_the_page_and_a_dark_one_blinds_only_its_side(tmp_path):
    mounting = {"camera_height": FRONT.camera.height, "camera_pitch": FRONT.camera.pitch}
    mounting |= {f"second_{name}": value for name, value in mounting.items()}
    mounting |= {"second_camera_x": -0.5, "second_camera_yaw": math.pi}
    films = {"image": [f.pixels for f in FRONT], "rear/image": [f.pixels for f in REAR]}
    with Robot(tmp_path) as robot, chromium() as browser:
        web = robot.start("web", port=0)
        robot.start("obstacle", second_camera_info="rear/camera_info", **mounting)
        grids = robot.follow("obstacles/grid", OccupancyGrid, 1)
        stops = [robot.follow(f"obstacles/{side}stop", PointCloud2) for side in ("", "second/")]
        cameras = {topic: robot.node.create_publisher(Image, topic, 5) for topic in films}
        wheels = robot.node.create_publisher(Odometry, "odom", 5)
        info = CameraInfo(width=640, height=480, k=FRONT.camera.matrix.ravel())
        for topic in ("camera_info", "rear/camera_info"):
            robot.node.create_publisher(CameraInfo, topic, LATCHED).publish(info)
        robot.start_recognizer(second_image="rear/image")
        numbers, filming = itertools.count(1000), threading.Lock()

        def film():
            with filming:
                stamp = (number := next(numbers)) / 8
                wheels.publish(
                    Odometry(header=header(stamp, "odom"), child_frame_id="camera_ground")
                )
                for topic, frames in films.items():
                    cameras[topic].publish(image_message(frames[number % 3], header(stamp, topic)))

        robot.node.create_timer(1 / 8, film)
        (ahead, left), (behind, right) = (each[0].objects[0].position for each in (FRONT, REAR))
        things, lawn = [(ahead, left), (-0.5 - behind, -right)], [(0.8, 0.3), (-1.3, 0.3)]
        near = list(itertools.product((-0.05, 0, 0.05), repeat=2))

        def is_mapped(grid):
            marked = [any(state(grid, x + a, y + b) == 100 for a, b in near) for x, y in things]
            return all(marked) and [state(grid, *each) for each in lawn] == [0, 0]

        assert state(robot.next(grids, is_mapped), 0, 2) == -1

        with page_at(browser, link_of(robot, web), PHONE) as page:
            front, rear = page.locator("#live"), page.locator("#second-live")
            expect(rear.get_by_role("button", name="unknown").first).to_be_visible()
            front.get_by_role("button", name="unknown").first.tap()
            rear.get_by_role("button", name="unknown").first.tap()
            expect(page.locator("#camera [aria-pressed=true]")).to_have_count(1)
            look_at(page, "two_cameras")
            name_it(page.locator("#live-form"), "behind us")
            receipt(page, "Taught “behind us”")
            with filming:
                films["image"] = films["rear/image"]
                films["rear/image"] = [np.zeros_like(each) for each in films["image"]]
            robot.next(robot.results, lambda result: result["label"] == "behind us")
            expect(page.locator("#complaints")).to_contain_text("second camera is blind")
        robot.wait(lambda: stops[1][-1].width and not stops[0][-1].width)
        assert robot.next(robot.reports)["camera.level"] == 0 and not robot.results[-1]["fault"]
