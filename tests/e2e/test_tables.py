"""Text tables as people save them, through `spate knn`."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree

from support import spate


def nearest(*options, **settings):
    spate("knn", *options[:1], "out.csv", "--overwrite", *options[1:], **settings)
    assert Path("out.csv").read_text().startswith("point,neighbor,distance\n")
    return np.loadtxt("out.csv", delimiter=",", skiprows=1, ndmin=2)


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n1.5,2\n1.5,-10\n",
        "\ufeffx,y\r\n0,0\r\n1.5,2\r\n1.5,-1e1",
        "Survey of 1940, north field\n\nx (m); y (m)\n0;0\n1,5;2\n;\n1,5;-10;\n",
        "x\ty\r0\t0\r1,5\t2\r1,5\t-10\r",
        "# note\n  0   0\n  1.5 2.0D0\n% note\n  1.5 -10\n\n",
        "0 0\n1,5 2\n1,5 -10\n",
        '"x","y"\n"0","0"\n"1,5","2"\n"1,5","-10"\n',
        ",x,y\n0,0,0\n1,1.5,2\n2,1.5,-10\n",
        "sep=;\nID;east;north\n7;0;0\n8;1.5;2\n9;1.5;-10\n",
        ",0,1\n0,0,0\n1,1.5,2\n2,1.5,-10\n",
        '"x" "y"\n"1" 0 0\n"2" 1.5 2\n"3" 1.5 -10\n',
        "# id x y\n1 0 0 # origin\n2 1.5 2\n3 1.5 -10\n",
        "id,x,y\n-,m,m\n1,0,0\n2,1.5,2\n3,1.5,-10\n",
        "Survey 2024\n0 0\n1.5 2\n1.5 -10\n",
        "0, 0\n+1.5, 2\n1.5, -10\n",
    ],
)
def test_every_way_of_saving_gives_the_same(text):
    Path("p.csv").write_bytes(text.encode())
    german = dict(os.environ, LC_ALL="de_DE.UTF-8")
    assert nearest("p.csv", env=german).tolist() == [[0, 1, 2.5], [1, 0, 2.5], [2, 0, 102.25**0.5]]


@pytest.mark.parametrize(
    "text, words",
    [
        (b"1,2\n3\n", "line 2: it has 1 field, but the first row has 2"),
        (b"1,2,3\n3,,4\n", "line 2: '' is not a finite number"),
        (b"1,2\n3,NaN\n", "line 2: 'NaN'"),
        (b"1,2o\n3,4\n5,6\n", "line 1: '2o'"),
        (b"x,y\nNA,NA\n3,4\n5,6\n", "line 2: 'NA'"),
        (b"1 2 3 origin\n3 4 5\n5 6 7\n", "line 1: 'origin'"),
        ("\u22121,\u22122\n3,4\n5,6\n".encode(), "line 1: '"),
        (b"1.234;5\n1,5;6\n", "line 2: '1,5' leaves it unclear"),
        (b"1,234\t5\n2,500\t6\n", "line 1: its comma may mark decimals or thousands"),
        (b"x,y\n1,5,2,5\n3,5,4,5\n", "line 1 names 2 columns, but the next has 4"),
        (b"x,y\n", "no line has only numbers; the last is 'x,y'"),
        (b"x,y\n#DIV/0!,2\n3,4\n5,6\n", "line 2: '#DIV/0!'"),
        (b"1,2\n#N/A,2\n5,6\n", "line 2: '#N/A'"),
        ("1,2\n3,4\n".encode("utf-16"), "save it as UTF-8"),
        (b"1\n2\n", "1 coordinate, and must have 2 to 8"),
        (b"1 2\n", "only 0 points"),
    ],
)
def test_a_doubtful_table_gets_its_line_and_cause(text, words):
    Path("p.csv").write_bytes(text)
    done = spate("knn", "p.csv", "out.csv", check=False)
    assert done.returncode == 1 and words in done.stderr and not Path("out.csv").exists()


@pytest.mark.parametrize(
    "shape, words", [("(99999999999, 3)", "past the limit"), ("(9999999, 3)", "too short")]
)
def test_an_absurd_npy_header_is_refused(shape, words):
    np.save("p.npy", np.zeros((2, 3)))
    whole = Path("p.npy").read_bytes()
    Path("p.npy").write_bytes(whole.replace(b"(2, 3), }" + b" " * 20, f"{shape:28}}}".encode()))
    assert words in spate("knn", "p.npy", "out.csv", check=False).stderr


def test_queries_equal_scipy():
    points, queries = np.split(np.random.default_rng(0).normal(size=(3050, 8)), [3000])
    np.save("p.npy", np.asfortranarray(points))
    np.savetxt("q.txt", queries)
    found = nearest("p.npy", "-k", 5, "--queries", "q.txt")
    distances, neighbors = cKDTree(points).query(queries, 5)
    assert np.array_equal(found[:, :2].T, [np.arange(250) // 5, neighbors.ravel()])
    np.testing.assert_allclose(found[:, 2], distances.ravel(), 1e-14)
