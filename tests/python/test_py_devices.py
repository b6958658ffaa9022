"""PyTorch and CuPy, against the results for NumPy. Each test skips without its library or a GPU."""

import sys
import types

import numpy as np
import pytest
import scipy.sparse

import spate
from spate import _arrays, _contexts, _core
from support import ROOT

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (48, 64, 3), np.uint8)


def need_gpu():
    if not spate.describe_backend().startswith("cuda"):
        pytest.skip("Spate has no GPU here")


class Library:
    def __init__(self, name):
        if name != "torch-cpu":
            need_gpu()
        self.module = module = pytest.importorskip(name.split("-")[0])
        self.is_cupy = name == "cupy"
        if name == "torch-cuda" and not module.cuda.is_available():
            pytest.skip("PyTorch has no GPU here")
        self.device = name.split("-")[-1]
        self.like = self.put(np.zeros(1))

    def put(self, array):
        if self.is_cupy:
            return self.module.asarray(array)
        return self.module.tensor(array, device=self.device)

    def get(self, array):
        assert type(array) is type(self.like) and array.device == self.like.device
        return array.get() if self.is_cupy else array.cpu().numpy()

    def new_stream(self):
        if self.is_cupy:
            return self.module.cuda.Stream(non_blocking=True)
        return self.module.cuda.stream(self.module.cuda.Stream())


@pytest.fixture(params=["torch-cpu", "torch-cuda", "cupy"])
def library(request):
    return Library(request.param)


@pytest.fixture(params=["torch-cuda", "cupy"])
def gpu(request):
    return Library(request.param)


def test_results_are_of_the_inputs_kind(library):
    grid, points = RANDOM.random((48, 64), np.float32), RANDOM.random((99, 3))
    matrix = scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (99, 99))
    for function, source in [
        (spate.sobel, RGB),
        (spate.sobel, np.stack([RGB, ~RGB])),
        (spate.blur, RGB * np.uint16(257)),
        (spate.blur, np.dstack([grid, grid])),
        (spate.histogram, RGB),
        (spate.tensor, RGB),
        (spate.Chain("blur ! sobel"), RGB),
        (spate.Filter("levels"), RGB),
        (lambda image: spate.mix(image, ~RGB), RGB),
        (lambda band: spate.ndvi(band, band * band), grid),
        (lambda samples: spate.spectrum(samples, fft=32)[1], grid),
        (lambda samples: spate.spectrum(samples, fft=32)[1], grid * (1 + 2j)),
        (lambda b: spate.solve(matrix, b), points),
        (lambda x: spate.Matrix(matrix) @ x, points),
        (lambda cloud: spate.knn(cloud, 3)[1], points),
        (spate.poisson, points),
        (lambda start: spate.Plate(start).temperature(), points),
        (lambda ground: spate.newmark(ground, 0.02, period=0.5).displacement, grid[0]),
        (lambda ground: spate.newmark(ground, 0.02, period=0.5, substeps=2).velocity, grid[0]),
        (spate.Kernel(ROOT / "samples/kernels/gram.c"), grid),
        (spate.Kernel(ROOT / "samples/kernels/ripple.c", {"depth": 0}), RGB),
        (lambda like: spate.mandelbrot((64, 48), counts=True, iterations=5, like=like), grid),
    ]:
        result = library.get(function(library.put(source)))
        np.testing.assert_allclose(result, function(source), rtol=1e-4, atol=1e-6)


def test_strides_and_out(library):
    image = library.put(RGB)
    views = [lambda a: a[::2, 5:], lambda a: a[:, ::3], lambda a: a.swapaxes(0, 1)]
    views += [lambda a: a[..., 1]] + [lambda a: a[::-1], lambda a: a[:, ::-1]] * library.is_cupy
    for view in views:
        expected = spate.blur(view(RGB))
        assert np.array_equal(library.get(spate.blur(view(image))), expected)
        out = view(library.put(np.zeros_like(RGB)))
        assert spate.blur(view(image), out=out) is out
        assert np.array_equal(library.get(out), expected)
    assert np.array_equal(spate.blur(image, out=np.empty_like(RGB)), spate.blur(RGB))


def test_frames_go_there_and_back(library):
    with spate.Writer("a.mkv", 25, codec="ffv1") as writer:
        writer.write(library.put(RGB))
    (frame,) = spate.frames("a.mkv", "sobel", like=library.like)
    assert np.array_equal(library.get(frame.array), spate.sobel(RGB))


def test_figures_of_arrays(library):
    grid, reports = RANDOM.random((48, 64), np.float32), []
    spate.kernel(library.put(grid), ROOT / "samples/kernels/stretch.c", reports=reports)
    assert reports[0]["mean"] == pytest.approx(grid.mean())
    assert spate.statistics(library.put(grid)) == spate.statistics(grid)


def test_frames_are_on_the_gpu_unasked(gpu, monkeypatch):
    """Only the decoded frame is in host memory: every array that is made is on the GPU."""
    with spate.Writer("a.mp4", 25) as writer:
        writer.write(RGB)
    chains = None, "blur sigma=1 ! sobel", "tensor size=32x32", "blur ! tensor size=32x32"
    expected = [next(spate.frames("a.mp4", chain, backend="cpu")).array for chain in chains]
    if not gpu.is_cupy:
        monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(_arrays.NUMPY, "empty", None)
    for chain, on_cpu in zip(chains, expected, strict=True):
        (frame,) = spate.frames("a.mp4", chain)
        np.testing.assert_allclose(gpu.get(frame.array), on_cpu, atol=1e-5)


def test_tensors_that_would_be_misread():
    torch = pytest.importorskip("torch")
    samples = torch.ones(64, 64, dtype=torch.complex64)
    for tensor in samples.conj(), samples.conj().imag, torch.ones(64, 64, requires_grad=True):
        with pytest.raises(TypeError):
            spate.spectrum(tensor, fft=16)
    with pytest.raises(TypeError, match="bfloat16"):
        spate.blur(torch.ones(9, 9, dtype=torch.bfloat16))


def test_work_is_ordered_on_the_callers_stream(gpu):
    """Each stream is kept busy, so that work on any other would read the frame too early."""
    image = RANDOM.integers(0, 256, (4096, 4096), np.uint8)
    kept = spate.Filter("sobel")
    for function in spate.sobel, kept, kept:
        with gpu.new_stream():
            frame = gpu.put(image)
            for _ in range(300):
                frame += 1
            result = gpu.get(~function(frame))
        assert np.array_equal(~result, spate.sobel(image + np.uint8(300 % 256), backend="cpu"))


def test_a_sparse_matrix_of_cupy():
    cupy = Library("cupy")
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    matrix, b = scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (99, 99)), RANDOM.random(99)
    x = cupy.get(spate.solve(sparse.csr_matrix(matrix), cupy.put(b)))
    np.testing.assert_allclose(matrix @ x, b, atol=1e-7)


@pytest.fixture
def pretend(monkeypatch):
    """A CuPy whose memory is NumPy's, with contexts on the CPU. It logs the streams it sees."""
    cupy = types.SimpleNamespace(current=0, contexts=[], exports=[])

    class Device:
        def __init__(self, number):
            self.id = number

        def __enter__(self):
            pass

        def __exit__(self, *exception):
            pass

    class Array:
        def __init__(self, values, device=0):
            self.values, self.device = values, Device(device)
            self.shape, self.dtype = values.shape, values.dtype

        def __getitem__(self, key):
            return Array(self.values[key])

        def __setitem__(self, key, other):
            self.values[key] = other.values

        def __dlpack__(self, stream):
            cupy.exports.append((stream, self.values.ctypes.data))
            return self.values.__dlpack__()

    def context_new(settings, stream, owner, real=_core.context_new):
        cupy.contexts.append((settings["backend"], settings["cuda_device_id"], stream))
        return real({"backend": "cpu"}, 0, owner)[0], settings["cuda_device_id"], ""

    cupy.ndarray = Array
    cupy.empty = lambda shape, dtype: Array(np.empty(shape, dtype))
    cupy.cuda = types.SimpleNamespace(
        get_current_stream=lambda device: types.SimpleNamespace(ptr=cupy.current)
    )
    cupy.expected = spate.sobel(RGB)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(_core, "context_new", context_new)
    monkeypatch.setattr(_contexts, "_pools", {})
    return cupy


def test_dlpack_is_told_the_stream_of_the_work_if_that_is_another(pretend):
    image, kept = pretend.ndarray(RGB), spate.Filter("sobel")
    for current, function, told in (0, spate.sobel, -1), (77, kept, -1), (0, kept, 77):
        pretend.current, pretend.exports = current, []
        result = function(image).values
        assert np.array_equal(result, pretend.expected)
        assert pretend.exports == [(told, RGB.ctypes.data), (told, result.ctypes.data)]
    spate.sobel(image)
    assert pretend.contexts == [("cuda", 0, 1), ("cuda", 0, 77)]


def test_dlpack_strides_and_devices(pretend):
    out = pretend.ndarray(np.empty((48, 128), np.uint8)[::-1, ::2])
    spate.sobel(pretend.ndarray(RGB[::-1].copy()[::-1]), out=out)
    assert np.array_equal(out.values, pretend.expected)
    with pytest.raises(ValueError, match="second is on GPU 1, but the work is on GPU 0"):
        spate.mix(pretend.ndarray(RGB), pretend.ndarray(RGB, device=1))
    with pytest.raises(ValueError, match="backend is cpu"):
        spate.sobel(pretend.ndarray(RGB), backend="cpu")
