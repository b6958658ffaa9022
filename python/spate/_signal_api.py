"""Power spectra, and recordings."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from math import nan, prod
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _core
from ._arrays import NUMPY, Array, Place, as_real, locate, to_numpy
from ._contexts import Call, Options, State
from ._descriptors import with_options
from ._installation import Path, existing, extension

if TYPE_CHECKING:
    from ._generated import RecordingOptions, SpectrumOptions

_SAMPLE_TYPES = ("int8", "int16", "int32", "uint8", "uint16", "uint32", "float32", "float64")
_FINER_THAN_FLOAT32 = ("int32", "uint32", "float64", "complex128")
_MOST_OFFSET = 1e3  # times the swing; at this the worst bin of 4096 is out by about 1%
_LARGEST = 1e19  # whose square is a float32


class Spectrum(NamedTuple):
    """One integration. The last axis of each array is frequency, which rises."""

    frequencies: Array
    power: Array
    start: float
    duration: float
    kurtosis: Array | None
    flags: Array | None


class _Swing:
    """How far each channel strays from one of its samples. Transforms are in float32, whose
    rounding would bury a small signal on a large offset."""

    def __init__(self) -> None:
        self._offset: Array = nan
        self._swing: Array = 0.0

    def _is_small(self) -> Array:
        import numpy

        return ~numpy.greater_equal(self._swing * _MOST_OFFSET, abs(self._offset))

    def add(self, samples: Array) -> None:
        import numpy

        if locate(samples)[1].dtype(samples) not in _FINER_THAN_FLOAT32:
            return
        # The first few usually settle it.
        for part in samples[:, :256], samples:
            if not self._is_small().any():
                return
            values = to_numpy(part) * 1.0
            values[numpy.isinf(values)] = nan
            highest = numpy.fmax.reduce(values, 1, keepdims=True)
            self._offset = numpy.where(numpy.isnan(self._offset), highest, self._offset)
            farthest = numpy.fmax.reduce(abs(values - self._offset), 1, keepdims=True)
            self._swing = numpy.fmax(self._swing, farthest)

    def check(self) -> None:
        is_buried = self._is_small() & (self._swing > 0)
        if is_buried.any():
            raise ValueError(
                f"the samples vary by {self._swing[is_buried][0]:.3g} on an offset of "
                f"{self._offset[is_buried][0]:.6g}, which is too fine for a transform in float32: "
                "subtract their mean"
            )


@with_options("spectrum", "context")
class Spectrometer(State):
    """Power spectra of a stream that is pushed in pieces of any length.

    Samples are real or complex, with time on their last axis, and any other axes are channels.
    `rate` is in samples a second. A segment that holds a NaN is left out.
    """

    def __init__(self, rate: float = 1.0, **options: Unpack[SpectrumOptions]) -> None:
        self._options: Options = dict(options)
        super().__init__(self._options)
        _core.check_options("spectrum", self._options)
        self._rate = rate
        self._channels: tuple[int, ...] = ()
        self._place = NUMPY
        self._swing = _Swing()
        self._file: tuple[bytes, object] | None = None  # its path and tuning

    def push(self, samples: Array) -> list[Spectrum]:
        """Returns the integrations that these samples complete."""
        return [self._on_place(each, self._place) for each in self._push(samples)]

    def finish(self) -> list[Spectrum]:
        """Returns the unfinished integration, if it has a segment, and starts again at time 0."""
        return [self._on_place(each, self._place) for each in self._finish()]

    def _as_planes(self, given: Array) -> tuple[Array, tuple[int, ...]]:
        """As (planes, instants, channels), in which only Stokes's pairs need share a plane."""
        samples, place = locate(given)
        dtype = place.dtype(samples)
        if dtype not in _SAMPLE_TYPES and not dtype.startswith("complex"):
            samples = as_real(samples, "samples")
        if not samples.ndim:
            raise ValueError("samples must have an axis of time")
        *channels, length = samples.shape
        if length and channels and self._options.get("stokes") and channels[-1] % 2 == 0:
            return samples.reshape(-1, 2, length).swapaxes(1, 2), tuple(channels)
        return samples.reshape(prod(channels), length, 1), tuple(channels)

    def _push(self, given: Array) -> list[Spectrum]:
        signal = extension("signal")
        samples, channels = self._as_planes(given)
        with self._lock:
            if self._handle and channels != self._channels:
                raise ValueError(f"the channels were {self._channels}, and are now {channels}")
            if not samples.shape[1]:
                return []
            call = self._call(samples)
            if not self._handle:
                self._handle = signal.spectrometer_new(call, samples, self._rate, self._options)
                if self._file:
                    signal.file_begin(self._handle, *self._file)
            self._channels, self._place = channels, call.place
            records = signal.spectrometer_push(call, self._handle, samples)
            self._swing.add(samples)
            if records:
                self._swing.check()
        return [self._spectrum_of(*record) for record in records]

    def _finish(self) -> list[Spectrum]:
        with self._lock:
            if not self._handle:
                return []
            records = extension("signal").spectrometer_push(self._call(None), self._handle, None)
            swing, self._swing = self._swing, _Swing()
            if records:
                swing.check()
        return [self._spectrum_of(*record) for record in records]

    def _spectrum_of(
        self, start: float, duration: float, bins: int, first: float, step: float, *data: Any
    ) -> Spectrum:
        import numpy

        shape = (*self._channels[:-1], -1, bins) if self._channels else (bins,)
        power, kurtosis, flags = (
            None if values is None else numpy.frombuffer(values, dtype).reshape(shape)
            for values, dtype in zip(data, ("float32", "float32", "bool"), strict=True)
        )
        return Spectrum(first + step * numpy.arange(bins), power, start, duration, kurtosis, flags)

    @staticmethod
    def _on_place(spectrum: Spectrum, place: Place) -> Spectrum:
        fields = (place.from_numpy(each) if hasattr(each, "shape") else each for each in spectrum)
        return Spectrum._make(fields)


@with_options("recording")
class Recording:
    """Raw IQ, SigMF, WAV, .sdriq, GUPPI RAW, DADA or VDIF, as `spate spectrum` reads them.

    rate
        Samples a second.
    channels, is_complex
        Of the samples.
    centers
        For each channel, the true frequency in Hz of its 0 Hz. `center` is the first.
    inverted
        Whether true frequency falls as that of the samples rises.
    start, source
        The time as an MJD in UTC, and the name of what was observed; or None.
    format, duration
        For people to read; and roughly in seconds, or None.
    """

    def __init__(self, path: Path, **options: Unpack[RecordingOptions]) -> None:
        self._name, self._arguments = os.fspath(path), (existing(path), dict(options))
        handle, *described, tuning = extension("signal").recording_open(*self._arguments)
        self._unread = [handle]
        self.format: str = described[0]
        self.rate: float = described[1]
        self.channels: int = described[2]
        self.is_complex = bool(described[3])
        self.duration: float | None = described[4] or None
        center, step, per_coarse, inverted, start, source, self._tuning = tuning
        self.center: float = center
        self.centers = [center + step * (i // max(per_coarse, 1)) for i in range(self.channels)]
        self.inverted = bool(inverted)
        self.start: float | None = start or None
        self.source: str | None = source or None

    def blocks(self) -> Iterator[Array]:
        """The samples from the start, a few megabytes at a time; see read()."""
        signal = extension("signal")
        try:
            handle = self._unread.pop()  # a pipe cannot be opened again
        except IndexError:
            handle = signal.recording_open(*self._arguments)[0]
        with Call.start(None, {"backend": "cpu"}) as call:
            while not isinstance(block := signal.recording_read(call, handle), str):
                yield block if self.channels > 1 else block[0]
        if block:
            warnings.warn(f"{self._name}: {block}", stacklevel=2)

    def read(self) -> Array:
        """All the samples, as float32 or complex64, with NaN for those that were lost.

        The shape is (instants,), or (channels, instants) if there are several channels.
        """
        import numpy

        shape = (self.channels, 0) if self.channels > 1 else (0,)
        none = numpy.empty(shape, "complex64" if self.is_complex else "float32")
        return numpy.concatenate([none, *self.blocks()], axis=-1)

    def _tune(self, frequencies: Array, power: Array) -> tuple[Array, Array]:
        import numpy

        if self.inverted:
            frequencies, power = -frequencies[::-1], power[..., ::-1]
        if len(set(self.centers)) == 1:
            return self.center + frequencies, power
        centers = numpy.repeat(self.centers, power.shape[-2] // self.channels)
        return centers[:, None] + frequencies, power


@with_options("spectrum", "context")
def spectrum(
    samples: Array | Recording,
    rate: float | None = None,
    *,
    file: Path | None = None,
    **options: Unpack[SpectrumOptions],
) -> tuple[Array, Array]:
    """Frequencies and power, as scipy.signal.welch(detrend=False) gives them.

    Time is the last axis. Frequencies rise, so those of complex samples start below 0. With
    `integrate`, power has a first axis of integrations. A segment that holds a NaN is left out.

    An array's `rate` is 1 unless it is given. A Recording has its own, is read block by block, and
    gives true frequencies, with a row for each channel if those are tuned differently.

    file=None
        A .csv, .npy, .fil or .png to write them to as well. A waterfall needs `integrate`.
    """
    import numpy

    if options.get("kurtosis"):
        raise ValueError("kurtosis and its flags come from a Spectrometer")
    if isinstance(samples, Recording):
        if rate is not None:
            raise ValueError("a Recording has its own rate, which its option `rate` overrides")
        rate, blocks = samples.rate, samples.blocks()
    else:
        blocks = iter([samples])
    meter = Spectrometer(1.0 if rate is None else rate, **options)
    if file is not None:
        meter._file = os.fsencode(file), samples._tuning if isinstance(samples, Recording) else None
    spectra = []
    try:
        spectra = [each for block in blocks for each in meter._push(block)] + meter._finish()
    finally:
        if meter._file and meter._handle:
            extension("signal").file_end(meter._handle, bool(spectra))
    if not spectra:
        raise ValueError(
            "there are too few samples for one segment: lower fft, or make time the last axis"
        )
    frequencies, power = spectra[0].frequencies, spectra[0].power
    if options.get("integrate") not in (None, numpy.inf):
        power = numpy.stack([each.power for each in spectra])
    if isinstance(samples, Recording):
        return samples._tune(frequencies, power)
    return meter._place.from_numpy(frequencies), meter._place.from_numpy(power)


def decibels(samples: Array, threshold: float = -120.0) -> tuple[Array, Array]:
    """The magnitudes in decibels and the phases in radians of one transform, as for a display.

    The n samples along the last axis are real, in host memory and of an even number. They get a
    Hamming window, 0.53836 - 0.46164 cos(2 pi i / n) as in GStreamer, and give n / 2 + 1 bins of
    10 log10(|X|^2 / n^2), but no less than `threshold`. The transform is in float32, so it refuses
    the offsets that spectrum() does.
    """
    given = locate(samples)[0]
    samples = as_real(given, "samples", "float32")
    with Call.start(samples, {"backend": "cpu"}) as call:
        magnitudes, phases = extension("signal").decibels(call, samples, threshold)
    # The threshold would pass off a NaN as silence.
    if not (abs(to_numpy(samples)) <= _LARGEST).all():
        raise ValueError(f"samples must be finite, and at most {_LARGEST:g} in size")
    swing = _Swing()
    swing.add(given.reshape(-1, given.shape[-1]))
    swing.check()
    return magnitudes, phases
