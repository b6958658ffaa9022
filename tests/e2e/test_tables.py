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
        "fid,x,y\n1,0,0\n2,1.5,2\n3,1.5,-10\n",
        "name,x,y\nA,0,0\n7,1.5,2\nC,1.5,-10\n",
        'town,Y,X,population\n"Ay, East",0,0,900\nBee 2,2,1.5,\nSea,-10,1.5,n/a\n',
        "x;y;note\n0;0;\n1,5;2;far, dry\n1,5;-10;\n",
        "Site\tEasting (m)\tNorthing (m)\tnote\nOld Mill\t0\t0\ta\nB\t1,5\t2\nC\t1,5\t-10\tb\n",
        "//X,Y,Z,R,G,B,Nx,Ny,Nz\n3\n0,0,5,9,9,9,1,0,0\n1.5,2,5,0,0,0,0,1,0\n1.5,-10,5,9,9,9,1,0,0\n",
        "POINT_X,POINT_Y,elevation,OBJECTID\n0,0,4,30\n1.5,2,4,10\n1.5,-10,4,20\n",
        "x,y,z,gain\n0,0,1,50\n1.5,2,1,0\n1.5,-10,1,50\n",
        "VERSION .7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 3\n"
        "DATA ascii\n0 0 0 4.2e6\n1.5 2 0 1e3\n1.5 -10 0 4.2e6\n",
        "sample_id,kind,pc1,pc2\n5,oak,0,0\n9,ash,1.5,2\n2,oak,1.5,-10\n",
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
        (b"0,1\n10.5,10.5\n15.5,15.5\n", "may be a header"),
        (b"1,0,0\n2,0.5,0.5\n3,0.1,0\n", "column 1 counts up as ids do"),
        (b"0.5 1.5 2.5 255 0 9\n3.5 1 2 0 0 7\n", "columns 1 and 4 hold unlike numbers"),
        (b"5.5 1.5 2.5 0.1 0.2 0.9\n3.5 1 2 0 0.5 1\n", "columns 1 and 4 hold unlike numbers"),
        (b"5.5 1.5 2.5 -0.6 0.8 0\n3.5 1 2.5 0 -0.6 0.8\n", "columns 4 to 6 may be normals"),
        (b"A,0,0\nB,5,5\n", "'A' is not a finite number: list them with --columns"),
        (b"x,y,q\n0,0,5\n1,1,0\n", "'q' may be one more"),
        (b"x,y,X\n0,0,5\n1,1,0\n", "several may be x"),
        (b"lat,lon,alt\n0,0,5\n1,1,0\n", "'alt' is not in degrees"),
        (b"lat,lon\n120,5\n1,1\n", "no place in degrees"),
        (b"X (ft),Y (ft),Z (m)\n0,0,5\n1,1,0\n", "in different units"),
        (b"a,b,intensity\n0,0,5\n1,1,0\n", "it has 'intensity' but no x and y"),
        (b"name,x,y\nA,0,0\nB,,5\nC,1,1\nD,2,2\n", "line 3: '' is not a finite number"),
        (b"name,x,y\nA,0,0\nB,1,5\nTotal,1,5\n", "line 4: 'Total' seems to sum up"),
        (b'name,x,y\n"Old\nMill",0,0\nB,1,5\nC,2,5\n', "line 2: '\"Old' is under the header"),
        (b"name,x,y\nA,0\nB,1,5\nC,2,5\n", "line 2: 'A,0' is under the header"),
        (b"x,y\n,0\n1,5\n2,5\n", "line 2: ',0' is under the header"),
        (b"3\n0 0 0\n1 1 1\n", "may be cut short"),
        (b"1e-170 0\n0 3e-170\n", "must be 1e-130 or more"),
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


POINTS = np.random.default_rng(1).normal(size=(50, 3)).astype("f4").astype(float)
COLORS = np.random.default_rng(2).integers(256, size=(50, 4))


def assert_neighbors(found, points=POINTS):
    distances, neighbors = cKDTree(points).query(points, 2)
    assert np.array_equal(found[:, 1], neighbors[:, 1])
    np.testing.assert_allclose(found[:, 2], distances[:, 1], 1e-14)


@pytest.mark.parametrize("name, scans", [("a.pts", 1), ("a.pts", 2), ("a.xyz", 0)])
def test_a_scan_has_its_coordinates_first(name, scans):
    with open(name, "w") as file:
        for part in np.split(np.c_[POINTS, COLORS], max(scans, 1)):
            np.savetxt(file, part, header=str(len(part)) if scans else "", comments="")
    assert_neighbors(nearest(name))


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply(form):
    order = ">" if "big" in form else "<"
    vertices = np.rec.fromarrays([COLORS[:, 0], *POINTS.T, POINTS[::-1, 0]], "u1,f4,f8,f4,f4")
    properties = ("uchar red", "float x", "double y", "float32 z", "float nx")
    lines = ["ply", f"format {form} 1.0", "comment 3 scans", "element vertex 50"]
    lines += [f"property {each}" for each in properties]
    lines += ["element face 1", "property list uchar int vertex_indices", "end_header", ""]
    body = vertices.astype(vertices.dtype.newbyteorder(order)).tobytes()
    if form == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for row in vertices.tolist()).encode()
    Path("a.ply").write_bytes("\n".join(lines).encode() + body + b"3 0 1 2\n")
    assert_neighbors(nearest("a.ply"))
    Path("b.ply").write_bytes("\n".join(lines).encode() + body[:-200])
    assert spate("knn", "b.ply", "b.csv", check=False).returncode == 1


@pytest.mark.parametrize("columns", ["red,Green,4", "4, 5,6"])
def test_a_flag_chooses_columns(columns):
    header = "x,y,z,Blue,Red,Green"
    np.savetxt("p.csv", np.c_[COLORS[:, :3], POINTS], delimiter=",", header=header, comments="")
    assert_neighbors(nearest("p.csv", "--columns", columns))


def test_queries_are_matched_by_name():
    Path("p.csv").write_text("id,x,y\n1,0,10\n2,10,0\n")
    Path("q.csv").write_text("name,north,east\nA,1,10\n")
    assert nearest("p.csv", "--queries", "q.csv").tolist() == [[0, 1, 1]]
    Path("q.csv").write_text("lat,lon\n1,10\n")
    assert (
        "--query-columns" in spate("knn", "p.csv", "o.csv", "--queries=q.csv", check=False).stderr
    )
    options = ("--queries", "q.csv", "--query-columns", "lon,lat")
    assert nearest("p.csv", *options).tolist() == [[0, 1, 1]]


def test_a_survey_with_no_header():
    numbers = np.random.default_rng(3).permutation(50) + 100
    rows = [",".join(map(str, [i, *p])) for i, p in zip(numbers, POINTS, strict=True)]
    Path("p.xyz").write_text("\n".join(rows))
    assert "as ids do" in spate("knn", "p.xyz", "o.csv", check=False).stderr
    notes = ["", "", "101", "TOP BANK", "EP"] * 10
    text = "\n".join(map(",".join, zip(rows, notes, strict=True)))
    tabbed = text.replace(",", "\t")
    for saved in text, "North field\n" + text, tabbed, "P\tN\tE\tZ\tD\n" + tabbed:
        Path("p.csv").write_text(saved)
        assert_neighbors(nearest("p.csv", "--columns", "2,3,4"))


@pytest.mark.parametrize("header", ["lon,lat", "Latitude,Longitude", ""])
def test_longitude_and_latitude_lie_on_a_sphere(header):
    rng = np.random.default_rng(4)
    points, queries = rng.uniform([-90, -180], [90, 180], (2, 200, 2))
    np.savetxt("p.csv", points, delimiter=",", header="lat,lon", comments="")
    saved = queries[:, ::-1] if header == "lon,lat" else queries
    np.savetxt("q.csv", saved, delimiter=",", header=header, comments="")
    (north, east), (up, across) = np.radians(queries).T[..., None], np.radians(points).T
    cosines = np.sin(north) * np.sin(up) + np.cos(north) * np.cos(up) * np.cos(east - across)
    found = nearest("p.csv", "--queries", "q.csv", *["--query-columns=1,2"] * (not header))
    assert np.array_equal(found[:, 1], cosines.argmax(1))
    np.testing.assert_allclose(found[:, 2], np.degrees(np.arccos(cosines.max(1))), 1e-8)


def test_neighbors_meet_across_the_date_line():
    Path("p.csv").write_text("lon,lat\n179.5,0\n-179.5,0\n175,0\n")
    np.testing.assert_allclose(nearest("p.csv"), [[0, 1, 1], [1, 0, 1], [2, 0, 4.5]])


@pytest.mark.parametrize(
    "words",
    [
        "newmark a.csv o.csv --period 1 --column 3",
        "newmark a.csv o.csv --period 1 --damping 0.05 --rayleigh-mass 1",
        "heat o.csv --beta 2",
        "heat o.csv --model fpu-beta --pinning 2",
        "ftm o.csv --size 64x64",
        "ftm o.vtk --field pressure",
        "ftm o.vtk --line-width 1",
        "ftm o.csv --colors grey",
        "ftm o.case --min 0",
        "ftm o.case --max-drift 0.1",
        "ftm o.mp4 --checkpoint-interval 5",
        "knn a.csv o.csv --query-columns 1,2",
        "blend a.png o.png --target b.png --at 1,2 --x 3",
    ],
)
def test_an_option_that_would_be_ignored_is_wrong_usage(words):
    done = spate(*words.split(), check=False)
    assert done.returncode == 2 and "no effect" in done.stderr
