"""Spectral indices, and the scenes that their bands come from."""

from __future__ import annotations

import os
import warnings
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Unpack

from ._arrays import Array, as_real, locate, to_numpy
from ._contexts import Call, Options, take_settings
from ._descriptors import with_options
from ._installation import Path, existing, extension

if TYPE_CHECKING:
    from ._generated import GeoTiffOptions, SceneOptions

_BAND_TYPES = ("uint8", "uint16", "int16", "float32", "float64")


@lru_cache(64)
def _band_names(index: str, expr: str | None) -> tuple[str, ...]:
    names = extension("geo").band_names({"index": index, "expr": expr})
    return tuple(name.replace("-", "_") for name in names)


def ndvi(
    red: Array | None = None,
    nir: Array | None = None,
    *,
    index: str = "ndvi",
    expr: str | None = None,
    scale: float | None = None,
    offset: float | None = None,
    nodata: float | None = None,
    out: Array | None = None,
    **others: Any,
) -> Array:
    """NDVI or another index as float32, with NaN where a band has no data or is not above 0.

    red, nir, green, blue, red_edge, swir
        The bands that the index needs, of one shape: (height, width), or a batch of those.
    index='ndvi'
        Or gndvi, ndre, ndwi, savi, msavi, evi, evi2 or nbr.
    expr=None
        An expression to compute instead. It may also name bands such as B11, given as keywords.
    scale=None, offset=None
        Reflectance is sample * scale + offset. Integers need a scale, unless the index is a ratio.
    nodata=None
        The sample that stands for no data, as NaN always does.
    """
    settings = take_settings(others)
    others["red"], others["nir"] = red, nir
    given = [name for name, band in others.items() if band is not None]
    needed = _band_names(index, expr)
    if set(needed) != set(given):
        has = ", ".join(given) or "none"
        raise TypeError(f"{expr or index} takes the bands {', '.join(needed)}, but was given {has}")
    bands, types = [], []
    for name in needed:
        band, place = locate(others[name])
        bands.append(band)
        types.append(place.dtype(band))
    if len(set(types)) != 1 or types[0] not in _BAND_TYPES:
        bands = [as_real(band, "a band", "float64") for band in bands]
    options = {"index": index, "expr": expr, "scale": scale, "offset": offset, "nodata": nodata}
    with Call.start(bands[0] if bands else out, settings) as call:
        return extension("geo").ndvi(call, tuple(bands), options, out, "int" in "".join(types))


@with_options("ndvi", "context")
class Scene:
    """A multispectral raster or product, opened for the bands of one index.

    `path` is a raster, or the folder, archive or any file of a product such as Sentinel-2's. It is
    read as `spate ndvi` reads it, and all bands come on the grid of the finest.

    shape
        (height, width).
    transform
        GDAL's six numbers from (column, row) to map coordinates, or None.
    crs
        Their coordinate system as WKT, or None.
    header
        All the georeferencing, with any control points and RPCs, as a GDAL VRT document.
    choices
        What was taken for each band, the scale and so on, and where that came from.
    """

    def __init__(self, path: Path, **options: Unpack[SceneOptions]) -> None:
        from xml.etree import ElementTree

        self._options: Options = dict(options)
        self._settings = take_settings(self._options)
        self._handle, shape, header, choices, doubts = extension("geo").scene_open(
            existing(path), self._options
        )
        self.shape: tuple[int, int] = shape
        self.header: str = header
        self.choices: list[tuple[str, str, str]] = choices
        document = ElementTree.fromstring(header)
        numbers = document.findtext("GeoTransform")
        self.transform = tuple(map(float, numbers.split(","))) if numbers else None
        self.crs = document.findtext("SRS")
        for doubt in doubts:
            warnings.warn(f"{os.fspath(path)}: {doubt}", stacklevel=2)

    def _read(self, wants_bands: bool) -> Array:
        with Call.start(None, dict(self._settings)) as call:
            return extension("geo").scene_read(call, self._handle, self._options, wants_bands)

    @cached_property
    def bands(self) -> dict[str, Array]:
        """Each band's reflectance as float32, with NaN where it has no data or is masked."""
        names = _band_names(self._options.get("index", "ndvi"), self._options.get("expr"))
        return dict(zip(names, self._read(True), strict=True))

    def index(self) -> Array:
        """The index as float32, computed window by window from the stored samples."""
        return self._read(False)

    @with_options("geotiff")
    def write(self, path: Path, values: Array, **options: Unpack[GeoTiffOptions]) -> None:
        """Writes an index of the scene's shape as a GeoTIFF, with the scene's georeferencing."""
        on_host = to_numpy(as_real(values, "values", "float32"))
        with Call.start(None, {"backend": "cpu"}) as call:
            extension("geo").scene_write(call, self._handle, os.fsencode(path), on_host, options)
