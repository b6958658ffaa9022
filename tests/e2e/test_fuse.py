"""spatefuse, and the chains of spate run, against their elements in a row."""

import os
import random
import re
from pathlib import Path

import cv2
import pytest

from support import BACKEND, assert_same, load, picture, save, spate, with_plugins

FORMATS = (
    "GRAY8 GRAY16_LE RGB BGRA ARGB xBGR RGBA64_LE NV12 I420 P010_10LE YUY2 UYVY AYUV Y42B Y444"
)
EDGES = [
    "spateblur sigma=0.8",
    "spatesobel norm=l2",
    "spatemorph mode=dilate size=3",
    "spatethreshold level=90",
]
ELEMENTS = [
    *EDGES,
    "spateblur box=3",
    "spateblur median=3",
    "spateblur sigma=0.5 unsharp=1.5",
    "spateblur sigma=4",
    "spatemorph mode=top-hat size=3 shape=disc",
    "spatethreshold level=adaptive size=5",
    "spatethreshold",
    "spatemath expr=sqrt(r*g)-0.25*b+t",
    "spatemath expr=g[1,0],b*k,x/width values=k=0.7",
    "spatelevels",
    "spatecanny",
    "spateconvert flip=horizontal",
    "queue",
]


def play(elements, caps="", result="video/x-raw", **options):
    """Returns the frames' bytes, and the last that was said of fusion."""
    source = (
        "videotestsrc num-buffers=3 pattern=smpte foreground-color=0x60ffe0c0 horizontal-speed=3"
    )
    # Whole words to a row, since padding is never written.
    words = f"-v {source} ! video/x-raw,width=136,height=100{caps} !".split()
    sink = f"! {result} ! filesink location=out.raw".split()
    done = with_plugins("gst-launch-1.0", *words, *elements, *sink, **options)
    said = re.findall("fused = (.*)", done.stdout)
    return Path("out.raw").read_bytes(), said[-1] if said else ""


def fused(chain):
    return ["spatefuse", f"backend={BACKEND}", "chain=" + " ! ".join(chain)]


def in_a_row(chain):
    return " ! ".join(
        each if each == "queue" else f"{each} backend={BACKEND}" for each in chain
    ).split()


@pytest.mark.parametrize("seed", range(150 if os.environ.get("SPATE_TEST_FULL") else 15))
def test_a_random_chain_gives_the_bytes_of_its_elements(seed):
    draw, formats = random.Random(seed), FORMATS.split()
    chain = [*draw.choices(ELEMENTS, k=draw.randint(1, 3)), "spatesobel"]
    draw.shuffle(chain)
    chain += draw.choices(ELEMENTS[:7], k=draw.randint(0, 2))
    caps = f",format={formats[seed % len(formats)]}" + draw.choice(
        ["", "", ",interlace-mode=interleaved"]
    )
    result = draw.choice(["video/x-raw", f"video/x-raw,format={draw.choice(formats)}"])
    assert play(fused(chain), caps, result)[0] == play(in_a_row(chain), caps, result)[0]


@pytest.mark.parametrize(
    ("chain", "said"),
    [
        (EDGES, "spateblur + spatesobel + spatemorph + spatethreshold"),
        (
            [*EDGES[2:], "spatelevels", *EDGES[2:]],
            "spatemorph + spatethreshold ! spatelevels ! spatemorph + spatethreshold",
        ),
        (["spateblur sigma=9", *EDGES[1:3]], "spateblur ! spatesobel + spatemorph"),
    ],
)
def test_it_says_what_was_fused(chain, said):
    assert play(fused(chain), ",format=GRAY8")[1] == said


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "chain: it is not set"),
        (["chain=spateblur ! spatesobbel"], 'no element "spatesobbel"'),
        (["chain=spateblur sigmma=2"], 'no property "sigmma"'),
        (["chain=spateblur ! fakesink"], "one input and one output"),
        (["chain=spatethreshold level=300 ! spatesobel"], "level is 300"),
        (["chain=spatesobel ! spatemath expr=r+"], "column"),
    ],
)
def test_a_bad_chain_is_refused_with_the_cause(words, cause):
    line = ["videotestsrc", "num-buffers=1", "!", "spatefuse", *words, "!", "fakesink"]
    done = with_plugins("gst-launch-1.0", *line, check=False, failures=(1, 255))
    assert done.returncode and cause in done.stderr


def test_the_chain_of_spate_run_is_opencvs():
    image = picture(300, 211, channels=1)
    chain = "spateblur sigma=0.8 ! spatemorph mode=dilate size=3 ! spatethreshold level=140"
    spate("run", chain, save("in.png", image), "out.png")
    dilated = cv2.dilate(cv2.GaussianBlur(image, (0, 0), 0.8), None)
    assert_same(load("out.png"), cv2.threshold(dilated, 140, 255, cv2.THRESH_BINARY)[1])
