"""Video files, frame by frame."""

from __future__ import annotations

import importlib.util
import math
import os
import threading
from array import array
from collections.abc import Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Self, Unpack

from . import _core
from ._arrays import HOST, NUMPY, Array, Frame, locate, to_numpy
from ._contexts import Call, Options, State
from ._descriptors import with_options
from ._filters import Chain, Filter, parse
from ._installation import Path, existing, extension
from ._kernels import Kernel

if TYPE_CHECKING:
    from fractions import Fraction

    from ._generated import EncodingOptions, Settings

_LONGEST = 1e9  # seconds
_TO_SDR = {"transfer": "sdr", "primaries": "bt709"}
_WHITES = {"uint8": 255, "uint16": 65535}
_BY_SHAPE = ("gray8", "gray16", "rgb", "rgba", "rgba64")  # the formats that arrays are taken to be
_MOST_SKEW = 0.1  # seconds between picture and sound, which is about when it shows


def _usual_array(settings: Options) -> Array:
    """An empty one: on the GPU if Spate has one there, and CuPy or PyTorch can hold the frames."""
    with Call.start(None, dict(settings)) as call:
        device = call.context.device
    if device != HOST and importlib.util.find_spec("cupy"):
        import cupy

        with cupy.cuda.Device(device):
            return cupy.empty(1)
    if device != HOST and importlib.util.find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return torch.empty(0, device=f"cuda:{device}")
    return NUMPY.empty((0,), "uint8")


class Frames(State):
    """What frames() returns. `fps` is the nominal rate, and `pixel_aspect` is width over height."""

    _reader: object
    _origin: int  # the file's time at the excerpt's 0, in microseconds

    def __init__(
        self,
        path: Path,
        chain: str | Callable[[Array], Array] | None,
        pixel_format: str | None,
        excerpt: tuple[float, float],
        like: Array | None,
        settings: Options,
        stream: int = -1,
    ) -> None:
        from fractions import Fraction

        super().__init__(settings)
        if settings:
            raise TypeError(f"frames has no option {next(iter(settings))!r}; give it in the chain")
        if not (chain is None or isinstance(chain, str) or callable(chain)):
            raise TypeError(f"chain must be text or callable, not {type(chain).__name__}")
        # Text is fused with the conversion, so that no frame goes through the host between them.
        steps = parse(chain) if isinstance(chain, str) else []
        self._converts = not steps or steps[0][0] != "tensor"
        conversion = [("convert", _TO_SDR)] * self._converts
        self._steps = Chain(*conversion, *steps) if steps else None
        self._chain = chain
        self._like = _usual_array(self._settings) if like is None else like
        self._excerpt = (existing(path), *excerpt)
        opened = extension("video").reader_open(*self._excerpt, stream)
        self._reader, rate, aspect, self._origin = opened or (None, (0, 1), (1, 1), 0)
        self._times, self._has_ended = array("d"), False
        self.fps, self.pixel_aspect = Fraction(*rate), Fraction(*aspect)
        self._format = pixel_format
        _core.check_options("convert", {"pixel_format": pixel_format or "rgb"})

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        with self._lock:
            reader, self._reader = self._reader, None  # and it stays closed if reading fails
            read = reader and extension("video").reader_next(reader)
            if not read:
                self._has_ended |= bool(reader)
                raise StopIteration
            self._reader = reader
            decoded, time, duration, has_alpha = read
            self._times.append(time)
            format = self._format or ("rgba" if has_alpha else "rgb")
            return Frame(self._process(decoded, format, time), time, duration)

    def _process(self, decoded: object, format: str, time: float) -> Array:
        call, chain = self._call(self._like), self._chain
        if self._steps:
            if self._converts:
                self._steps.steps[0][1]["pixel_format"] = format
            return self._steps._run(call, decoded, None, None, time)
        if isinstance(chain, Chain) and chain.steps[0][0] == "tensor":
            return _core.tensor(call, (decoded,), chain.steps[0][1], None, None, None, None)
        steps = (("convert", _TO_SDR | {"pixel_format": format}),)
        picture, _ = _core.run(call, steps, None, (decoded,), None, None, time, None)
        if isinstance(chain, Chain | Filter | Kernel):
            return chain(picture, format=format, time=time)
        return chain(picture) if callable(chain) else picture

    def _further(self, stream: int) -> Frames:
        """Another of the file's videos through the same chain, which starts with no past."""
        chain = copy(self._chain) if isinstance(self._chain, Chain | Filter) else self._chain
        path, excerpt = os.fsdecode(self._excerpt[0]), self._excerpt[1:]
        return Frames(path, chain, self._format, excerpt, self._like, dict(self._settings), stream)

    def close(self) -> None:
        """Closes the file before its end."""
        with self._lock:
            self._reader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@with_options("context")
def frames(
    path: Path,
    chain: str | Callable[[Array], Array] | None = None,
    *,
    pixel_format: str | None = None,
    start: float = 0.0,
    duration: float | None = None,
    like: Array | None = None,
    **settings: Unpack[Settings],
) -> Frames:
    """Iterates over a video's frames, each a Frame with its `array` and `time`.

    Frames are upright, deinterlaced and SDR. They are decoded on the CPU, and converted and
    processed where their arrays are.

    chain=None
        Text such as "spateblur sigma=2 ! spatetensor size=224x224", a Chain, a Filter, a Kernel,
        or any function of an array.
    pixel_format=None
        Of the decoded frames, such as bgr, gray8 or rgba64. None is rgb, or rgba if there is alpha,
        both of 8 bits.
    start=0.0, duration=None
        An excerpt, in seconds. Its times count from its first frame.
    like=None
        An array of the kind and on the device that the frames should be. None is CuPy's, or else
        PyTorch's, if there is a GPU; and otherwise NumPy's.
    """
    if not 0 <= start <= _LONGEST or not (duration is None or 0 < duration <= _LONGEST):
        raise ValueError(f"start must be 0 or more and duration above 0, each up to {_LONGEST:g}")
    return Frames(path, chain, pixel_format, (start, duration or 0), like, dict(settings))


@with_options("encoding")
class Writer:
    """Writes frames as a .mp4, .mov, .mkv, .webm or .y4m.

    The file appears, whole, when the writer is closed. If a `with` block ends in an exception,
    nothing is written. `format` is the frames' pixel format, if not grey, RGB or RGBA.

    Frames of uint16 keep their 16 bits in MKV, MOV and Y4M. MP4 and WebM refuse them, unless a
    codec is given.

    source=None
        What frames() returned. The file gets the sound, subtitles, chapters and tags of that
        excerpt, which are cut short if its frames are. A cover picture is left out, since it
        could show what the frames hide.
    further_videos=None
        What to do if the source has any, such as a second angle. False leaves them out. True sends
        them through the source's chain and nothing else, so they still show whatever is hidden
        after that. With None, write() refuses such a source, unless strip_metadata is given.
    fps=None, pixel_aspect=None
        None is the source's. With no source, fps is needed and pixels are square.
    background=None
        A colour to lay transparent frames over: a name, '#rrggbb' or (red, green, blue). MP4 and
        Y4M hold no alpha, so they refuse such frames unless this or a codec is given.
    """

    _handle: object = None

    def __init__(
        self,
        path: Path,
        fps: float | Fraction | None = None,
        *,
        source: Frames | None = None,
        further_videos: bool | None = None,
        pixel_aspect: float | Fraction | None = None,
        format: str | None = None,
        background: str | Sequence[int] | None = None,
        **options: Unpack[EncodingOptions],
    ) -> None:
        from fractions import Fraction

        if not isinstance(further_videos, bool | None):
            raise TypeError(f"further_videos must be True, False or None, not {further_videos!r}")
        if further_videos and options.get("strip_metadata"):
            raise ValueError("further_videos=True has no effect with strip_metadata")
        if source is None:
            if further_videos is not None:
                raise ValueError("further_videos has no effect without source")
            if unused := options.keys() & {"audio", "strip_metadata"}:
                raise ValueError(f"{min(unused)} has no effect without source")
        elif not isinstance(source, Frames):
            raise TypeError(f"source must come from spate.frames(), not be {type(source).__name__}")
        elif not os.path.isfile(source._excerpt[0]):
            raise ValueError("source is read again for its sound, so it must be a file")
        elif format is None and (source._format or "rgb").lower() not in _BY_SHAPE:
            raise ValueError(
                f"the source's frames are {source._format}, so give format={source._format!r}, or "
                "the format that they have by now"
            )
        if fps is None:
            if source is None:
                raise TypeError("a Writer needs fps or source")
            fps = source.fps
        if pixel_aspect is None:
            pixel_aspect = source.pixel_aspect if source else 1
        if not 0.01 <= pixel_aspect <= 100:
            raise ValueError(f"pixel_aspect is {pixel_aspect}, outside its range of 0.01 to 100")
        if not 1e-3 <= fps <= 1e4:
            raise ValueError(f"fps is {fps}, outside its range of 0.001 to 10000")
        if format is not None:
            _core.check_options("convert", {"pixel_format": format})
        _core.check_options("convert", {"background": background})
        self.fps = Fraction(fps).limit_denominator(10000)
        self._format, self._lock, self._process = format, threading.Lock(), os.getpid()
        self._kind: tuple[object, ...] | None = None  # of the first frame
        self._latest, self._end = -math.inf, 0.0
        self._source, self._keeps_further, self._count = source, further_videos, 0
        is_in_step = source and self.fps == source.fps.limit_denominator(10000)
        self._times = source._times if source and is_in_step else array("d")
        self._first_read, self._skew = 0, 0.0
        name = os.fsencode(os.path.join(os.getcwd(), path))
        rate = self.fps.as_integer_ratio()
        aspect = Fraction(pixel_aspect).limit_denominator(10000).as_integer_ratio()
        self._handle, holds_alpha = extension("video").writer_open(
            name, rate, aspect, source._excerpt if source else (None, 0, 0), options
        )
        self._name, self._background, self._options = name, background, options
        self._refuses_alpha = not holds_alpha and options.get("codec", "auto") == "auto"

    def _as_rgb(self, frame: Array) -> Array:
        picture = locate(frame)[0]
        if self._format is None:
            return to_numpy(picture)
        name = self._format.lower()
        if name in ("gray8", "gray16", "rgba64"):
            wanted = name
        else:
            wanted = "rgba64" if name == "p010" else "rgba" if "a" in name else "rgb"
        with Call.start(picture, {}) as call:
            steps = (("convert", {"pixel_format": wanted}),)
            rgb = to_numpy(_core.run(call, steps, None, (picture,), None, name, 0, None)[0])
        return rgb[..., :3] if name == "p010" else rgb

    def _settle_alpha(self, picture: Array) -> Array:
        if picture.shape[2:] != (4,) or picture.dtype.name not in _WHITES:
            return picture
        if self._background is not None:
            with Call.start(picture, {}) as call:
                steps = (("convert", {"background": self._background}),)
                return _core.run(call, steps, None, (picture,), None, None, 0, None)[0][..., :3]
        if self._refuses_alpha and (picture[..., 3] != _WHITES[picture.dtype.name]).any():
            raise ValueError(
                "the frame has transparency, which this container would lose: a .mov, .mkv or "
                '.webm keeps it, and background="black" lays it over that colour'
            )
        return picture

    def _usual_time(self, frame: Frame | Array) -> float:
        if self._source and isinstance(frame, Frame):
            return frame.time
        is_known = self._count < len(self._times) and self._times[self._count] > self._latest
        if not is_known:
            return self._end
        # A loop that reads ahead catches up by its last frame. One that skips frames does not.
        self._first_read = self._first_read or len(self._times)
        if len(self._times) > self._first_read:
            self._skew = self._times[-1] - self._times[self._count]
        return self._times[self._count]

    def _add_further(self, source: Frames, stream: int, folder: str) -> None:
        path = os.path.join(folder, f"{stream}{os.path.splitext(os.fsdecode(self._name))[1]}")
        options = self._options.copy()
        options.pop("audio", None)
        options.pop("strip_metadata", None)
        try:
            with source._further(stream) as video:
                if video._reader:
                    with Writer(
                        path,
                        video.fps or self.fps,
                        pixel_aspect=video.pixel_aspect,
                        format=self._format,
                        background=self._background,
                        **options,
                    ) as alone:
                        for frame in video:
                            alone.write(frame, frame.time)
        except Exception as error:
            error.add_note(f"in stream {stream}, a further video that further_videos=False omits")
            raise
        made = os.fsencode(path) if video._times else None
        extension("video").writer_add(self._handle, made, video._origin)

    def _start_with_further(self, stream: int, write: Callable[[], int]) -> None:
        """Filters each further video into a file of its own, which the writer then opens."""
        from tempfile import TemporaryDirectory

        assert self._source
        if self._keeps_further is None:
            raise ValueError(
                f"the source's stream {stream} is a further video, which could show what these "
                "frames hide: further_videos=False leaves it out, and further_videos=True sends it "
                "through the source's chain alone"
            )
        with TemporaryDirectory(prefix=".", dir=os.fsdecode(os.path.dirname(self._name))) as folder:
            while stream >= 0:
                if self._keeps_further:
                    self._add_further(self._source, stream, folder)
                else:
                    extension("video").writer_add(self._handle, None, 0)
                stream = write()

    def write(self, frame: Frame | Array, time: float | None = None) -> None:
        """Adds a picture at `time` seconds. With None, it follows the last, after its duration.

        With a source, None keeps it in step with the sound: a Frame is at its own time, and at the
        source's fps an array is at the time of the source's frame of the same number. A loop
        that skips frames must therefore give times, or close() refuses the file.
        """
        picture = self._settle_alpha(self._as_rgb(frame))
        duration = frame.duration if isinstance(frame, Frame) else float(1 / self.fps)
        with self._lock, Call.start(None, {"backend": "cpu"}) as call:
            if not self._handle:
                raise ValueError("the writer is closed")
            time = self._usual_time(frame) if time is None else time
            if not self._latest < time <= _LONGEST or time < 0 or not 0 <= duration <= _LONGEST:
                raise ValueError(
                    f"time is {time}, and must be 0 or more and after the last frame's"
                )
            kind = (picture.shape, picture.dtype.name)
            if kind != (self._kind or kind):
                raise ValueError(f"the frame is {kind}, but the first was {self._kind}")
            bits = 10 if (self._format or "").lower() == "p010" else 8 * picture.itemsize

            def write() -> int:
                arguments = call, self._handle, picture, bits, time, duration
                return int(extension("video").writer_write(*arguments))

            stream = -1
            try:
                if (stream := write()) >= 0:
                    self._start_with_further(stream, write)
            except BaseException as error:
                if stream >= 0 or isinstance(error, OSError):
                    self._handle = None
                raise
            self._kind, self._latest, self._end = kind, time, time + duration
            self._count += 1

    def close(self) -> None:
        """Finishes the file, and moves it into place."""
        with self._lock:
            handle, self._handle = self._handle, None
            if handle and self._skew > _MOST_SKEW:
                raise ValueError(
                    f"{self._skew:.2f} s of the source's frames were read but not written, so the "
                    "rest may be out of step with its sound: give write() each Frame, or its time"
                )
            if handle:
                source = self._source
                is_whole = source and source._has_ended and self._end > source._times[-1] + 1e-3
                extension("video").writer_finish(handle, not is_whole)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *rest: object) -> None:
        if kind:
            self._handle = None
        self.close()

    def __del__(self) -> None:
        if self._handle and self._kind and self._process == os.getpid():
            self.close()
