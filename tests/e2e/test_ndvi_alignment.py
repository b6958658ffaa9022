"""Raw frames from separate lenses. OpenCV says which point of the ground each red pixel sees."""

import cv2
import numpy as np
import pytest
from cameras import LONG, M3M, RATIONAL, SHORT, frame
from osgeo import gdal
from rasters import difference, read, refused
from scipy.spatial.transform import Rotation

from support import spate

WIDTH, HEIGHT, MARGIN = 480, 360, 100
PIXELS = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(float)
PER_MM = 100
EXIF = {
    33434: (RATIONAL, (0.001,)),
    33437: (RATIONAL, (1,)),
    34867: (LONG, 100),
    41486: (RATIONAL, (PER_MM,)),
    41487: (RATIONAL, (PER_MM,)),
    41488: (SHORT, 4),
}


def slopes(at):
    """Red and NIR with no detail to match, so that only the tags can align them."""
    return 0.15 + (at[..., 0] + at[..., 1]) / 4000, 0.5 + 0 * at[..., 0]


def plants(at, seed=0):
    """Dark in red and bright in NIR, under one shading."""
    noise = np.random.default_rng(seed).normal(size=(HEIGHT + 2 * MARGIN, WIDTH + 2 * MARGIN, 2))
    blurred = cv2.GaussianBlur(noise, (0, 0), 3) * 10
    seen = cv2.remap(blurred, np.float32(at + MARGIN), None, cv2.INTER_CUBIC)
    cover, light = (1 + np.tanh(seen[..., 0])) / 2, 1 + 0.1 * seen[..., 1]
    return (0.2 - 0.16 * cover) * light, (0.25 + 0.3 * cover) * light


def listed(*numbers):
    return ",".join(map(str, np.hstack(numbers).ravel()))


def matrix(focal, center):
    return np.array([[focal, 0, center[0]], [0, focal, center[1]], [0, 0, 1]], float)


def transform(homography, points):
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), homography)


def brown(red, nir, between):
    """Each lens is a matrix and OpenCV's coefficients, and `between` takes rays of red to NIR's."""
    until = (cv2.TERM_CRITERIA_COUNT, 30, 0)
    rays = cv2.undistortPointsIter(PIXELS.reshape(-1, 1, 2), *red, None, None, until)
    rays = cv2.convertPointsToHomogeneous(transform(between, rays))
    return cv2.projectPoints(rays, np.zeros(3), np.zeros(3), *nir)[0].reshape(PIXELS.shape)


def rig(red, nir):
    first, second = (Rotation.from_euler("XYZ", each, degrees=True) for each in (red, nir))
    return (second.inv() * first).as_matrix()


def mavic():
    """Returns the files' names, their tags, and the NIR pixel that sees what each red one does."""
    lenses = (
        (matrix(410, (244, 177)), np.array([0.05, -0.04, -0.003, 0.002, 0.01])),
        (matrix(400, (238, 182)), np.array([-0.03, 0.02, 0.001, -0.004, 0])),
    )
    planes = (
        np.array([[0.989, 0.017, -6], [-0.016, 0.988, 9], [1e-5, 5e-6, 1]]),
        np.array([[1.004, -0.005, 3], [0.004, 1.003, -2], [-1e-5, 0, 1]]),
    )
    tags = [
        {
            "drone-dji:BlackLevel": 0,
            "drone-dji:SensorGain": 1,
            "drone-dji:DewarpData": "2022-10-24;"
            + listed(np.diag(camera)[:2], camera[:2, 2] - (240, 180), distortion),
            "drone-dji:CalibratedHMatrix": listed(plane),
            "drone-dji:RelativeOpticalCenterX": offset,
        }
        for (camera, distortion), plane, offset in zip(lenses, planes, (5, 0), strict=True)
    ]
    between = np.linalg.inv(planes[1] @ lenses[1][0]) @ planes[0] @ lenses[0][0]
    return (M3M.format("R"), M3M.format("NIR")), tags, brown(*lenses, between)


def micasense():
    lenses = (
        (matrix(540, (233, 184)), np.array([-0.12, 0.15, 0.002, -0.001, -0.03])),
        (matrix(546, (243, 181)), np.array([-0.08, 0.11, -0.003, 0.004, 0.2])),
    )
    angles = (0.6, -0.4, 0.9), (-0.2, 0.3, -0.1)
    tags = [
        {
            "MicaSense:RadiometricCalibration": (1, 0, 0),
            "Camera:BlackCurrent": 0,
            "Camera:PrincipalPoint": listed(camera[:2, 2] / PER_MM),
            "Camera:PerspectiveFocalLength": camera[0, 0] / PER_MM,
            "Camera:PerspectiveFocalLengthUnits": "mm",
            "Camera:PerspectiveDistortion": tuple(distortion[[0, 1, 4, 2, 3]]),
            "Camera:RigRelatives": listed(angle),
        }
        for (camera, distortion), angle in zip(lenses, angles, strict=True)
    ]
    return ("in/IMG_0001_3.tif", "in/IMG_0001_4.tif"), tags, brown(*lenses, rig(*angles))


def sequoia():
    """With no square term, Pix4D's fisheye is OpenCV's."""
    lenses = (396, (241, 170), -0.145), (400, (246, 183), -0.17)
    angles = (-0.2, 0.8, 0.5), (-0.9, -0.3, 0)
    tags = [
        {
            "Camera:SensorModel": "1,0,1",
            "Camera:PrincipalPoint": listed(np.divide(center, PER_MM)),
            "Camera:FisheyeAffineMatrix": listed(np.eye(2) * focal * np.pi / 2),
            "Camera:FisheyePolynomial": listed(0, 1, 0, cubic),
            "Camera:RigRelatives": listed(angle),
        }
        for (focal, center, cubic), angle in zip(lenses, angles, strict=True)
    ]
    red, nir = ((matrix(f, c), np.array([k * 4 / np.pi**2, 0, 0, 0])) for f, c, k in lenses)
    rays = transform(rig(*angles), cv2.fisheye.undistortPoints(PIXELS.reshape(1, -1, 2), *red))
    names = [f"in/IMG_180413_080658_0000_{band}.TIF" for band in ("RED", "NIR")]
    return names, tags, cv2.fisheye.distortPoints(rays, *nir).reshape(PIXELS.shape)


def capture(names, tags, red, nir):
    for name, xmp, band, values in zip(names, tags, ("Red", "NIR"), (red, nir), strict=True):
        frame(name, values * 60000, xmp | {"Camera:BandName": band}, EXIF)


def errors(ground):
    """Of the result, at each pixel; and the messages."""
    done = spate("ndvi", "in", "result.tif")
    return abs(read("result.tif") - difference(*ground(PIXELS)[::-1])), done.stderr


@pytest.mark.parametrize("camera", [mavic, micasense, sequoia])
def test_each_makers_tags_align_its_lenses(camera):
    names, tags, seen = camera()
    capture(names, tags, slopes(seen)[0], slopes(PIXELS)[1])
    error, messages = errors(slopes)
    # A pixel's shift is an error of over 3e-4. Within half a pixel of red's edge, it is repeated.
    inner = cv2.erode(np.uint8(np.isfinite(error)), np.ones((3, 3)), borderValue=0) > 0
    assert error[inner].max() < 6e-5 and "by their tags)" in messages
    outline = np.vstack([seen[0], seen[:, -1], seen[-1, ::-1], seen[::-1, 0]]).round()
    covered = cv2.fillPoly(np.zeros(error.shape, np.uint8), [np.int32(outline)], 1) > 0
    assert (np.isfinite(error) != covered).mean() < 0.005 < (~covered).mean()


@pytest.mark.parametrize(
    "camera, shift, degrees",
    [
        (mavic, (0, 0), 0),
        (mavic, (2.5, -1.3), 0.2),
        (micasense, (-41, 7), -1),
        (sequoia, (3, 30), 0),
    ],
)
def test_the_pictures_correct_what_the_tags_leave(camera, shift, degrees):
    names, tags, seen = camera()
    seen = cv2.transform(seen, cv2.getRotationMatrix2D((240, 180), degrees, 1)) + shift
    capture(names, tags, plants(seen)[0], plants(PIXELS)[1])
    error, messages = errors(plants)
    half_a_pixel = abs(
        difference(*plants(PIXELS)[::-1])
        - difference(plants(PIXELS)[1], plants(PIXELS + np.array([0.5, 0]))[0])
    )
    assert np.nanmean(error) < 0.5 * half_a_pixel.mean() and np.isfinite(error).mean() > 0.85
    assert ("tags and pictures" in messages) == any(shift)


@pytest.mark.parametrize("tag", ["0,0,0,0,0,0,0,0,0", "1,0,1e30,0,1,0,0,0,1", "x"])
def test_tags_that_make_no_sense_leave_it_to_the_pictures(tag):
    names, tags, _ = mavic()
    tags[0]["drone-dji:CalibratedHMatrix"] = tag
    capture(names, tags, plants(PIXELS + np.array([9, -4]))[0], plants(PIXELS)[1])
    assert np.nanmean(errors(plants)[0]) < 0.005


def near(seen, left, right, top=0, bottom=HEIGHT):
    seen = seen.copy()
    seen[top:bottom, left:right, 0] += 6
    return seen


def test_something_near_the_camera_has_no_value():
    names, tags, seen = micasense()
    capture(names, tags, plants(near(seen, 200, 270, 140, 210))[0], plants(PIXELS)[1])
    error, _ = errors(plants)
    assert np.isnan(error[150:200, 215:270]).all() and np.isfinite(error).mean() > 0.75
    assert np.nanpercentile(error, 99.5) < 0.03


def test_frames_that_cannot_be_aligned_are_refused():
    names, tags, seen = micasense()
    capture(names, tags, plants(near(near(seen, 80, 170), 290, 380))[0], plants(PIXELS)[1])
    assert "shifted by different amounts" in refused("in")
    capture(names, tags, plants(seen, seed=1)[0], plants(PIXELS)[1])
    assert "cannot be aligned" in refused("in")


def test_a_frames_mask_moves_with_it():
    names, tags, _ = mavic()
    for offset, xmp in zip((-9, 0), tags, strict=True):
        xmp |= {"drone-dji:CalibratedHMatrix": None, "drone-dji:RelativeOpticalCenterX": offset}
    capture(names, tags, slopes(PIXELS + np.array([9, 0]))[0], slopes(PIXELS)[1])
    mask = np.full((HEIGHT, WIDTH), 255, np.uint8)
    mask[:, 100:110] = 0
    red = gdal.Open(names[0])
    red.CreateMaskBand(gdal.GMF_PER_DATASET)
    red.GetRasterBand(1).GetMaskBand().WriteArray(mask)
    del red
    hidden = np.isnan(errors(slopes)[0]).all(0)
    assert np.flatnonzero(hidden).tolist() == [*range(9), *range(109, 119)]
