"""Spectral indices, and the scenes that their bands come from."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from math import isnan
from typing import TYPE_CHECKING, Any, Unpack

from ._arrays import Array, as_real, locate, to_numpy
from ._contexts import Call, Options, take_settings
from ._descriptors import with_options
from ._installation import Path, existing, extension

if TYPE_CHECKING:
    from ._generated import GeoTiffOptions, SceneOptions

_CLASS_BANDS = ("SCL", "QA_PIXEL")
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
        An expression to compute instead. It may also name bands such as B11, given as keywords,
        and SCL or QA_PIXEL, which are not scaled.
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
    holds_counts = any(
        "int" in kind for name, kind in zip(needed, types, strict=True) if name not in _CLASS_BANDS
    )
    with Call.start(bands[0] if bands else out, settings) as call:
        return extension("geo").ndvi(call, tuple(bands), options, out, holds_counts)


def _on_host(values: Array) -> Array:
    return to_numpy(as_real(values, "values", "float32"))


def statistics(values: Array) -> dict[str, float]:
    """The figures that `spate ndvi` gives of an index, which is taken as float32 on the host.

    They are the counts pixels and valid, and mean, min, max, deviation and the percentiles p2, p10,
    p25, p50, p75, p90 and p98. NaN and infinity are no data, and with no other the figures are NaN.
    """
    with Call.start(None, {"backend": "cpu"}) as call:
        return dict(extension("geo").statistics(call, _on_host(values).reshape(-1)))


class _Georeferenced:
    def _describe(self, path: Path, opened: tuple[Any, ...]) -> None:
        from xml.etree import ElementTree

        self._handle, shape, header, self._nodata, self._choices, doubts = opened
        self.shape: tuple[int, int] = shape
        self.header: str = header
        document = ElementTree.fromstring(header)
        numbers = document.findtext("GeoTransform")
        self.transform = tuple(map(float, numbers.split(","))) if numbers else None
        self.crs = document.findtext("SRS")
        for doubt in doubts:
            warnings.warn(f"{os.fspath(path)}: {doubt}", stacklevel=3)


class Raster(_Georeferenced):
    """One raster's bands as they are stored, with the shape and georeferencing that a Scene has.

    `nodata` is the first band's sample that stands for no data, or None.
    """

    def __init__(self, path: Path) -> None:
        self._describe(path, extension("geo").scene_open(existing(path), None))
        self.nodata: float | None = None if isnan(self._nodata) else self._nodata

    def read(self) -> Array:
        """The samples as (bands, height, width), in the narrowest type that holds them all.

        Integers of 32 or 64 bits come as float64, and one that it could round is an error.
        """
        with Call.start(None, {"backend": "cpu"}) as call:
            return extension("geo").raster_read(call, self._handle)


@with_options("ndvi", "context")
class Scene(_Georeferenced):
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
        self._options: Options = dict(options)
        self._settings = take_settings(self._options)
        self._describe(path, extension("geo").scene_open(existing(path), self._options))

    @property
    def choices(self) -> list[tuple[str, str, str]]:
        return list(self._choices)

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
        if not os.fsdecode(path).lower().endswith((".tif", ".tiff")):
            raise ValueError(f"{os.fsdecode(path)} must end in .tif or .tiff, as it is a GeoTIFF")
        with Call.start(None, {"backend": "cpu"}) as call:
            name = os.fsencode(path)
            extension("geo").scene_write(call, self._handle, name, _on_host(values), options)

    def zones(
        self, path: Path, values: Array, *, zone_name: str | None = None
    ) -> list[dict[str, Any]]:
        """For each polygon of a vector file in turn, its name and the statistics() of an index.

        A pixel is inside if its centre is. The name is the field `zone_name`, or else "name", "id"
        or the first text field.
        """
        with Call.start(None, {"backend": "cpu"}) as call:
            rows = extension("geo").zones(
                call, self._handle, existing(path), zone_name, _on_host(values)
            )
        if not any(figures["pixels"] for *_, figures in rows):
            warnings.warn(f"no polygon of {os.fspath(path)} holds a pixel", stacklevel=2)
        return [{"name": name} | figures for _, name, figures in sorted(rows)]


@with_options("ndvi", "context")
class Catalog(Mapping[str, Scene]):
    """The products and multiband rasters under a folder or in an archive, by name.

    A name mirrors the scene's place, as those of the command's results do. Scenes that would share
    one go by their paths. Looking one up opens it with these options, or raises the reason.
    """

    def __init__(self, path: Path, **options: Unpack[SceneOptions]) -> None:
        self._options: Options = dict(options)
        self._settings = take_settings(self._options)
        self._handle, entries = extension("geo").catalog_search(existing(path), self._options)
        names = Counter(name for name, _ in entries)
        self._entries = {
            os.fsdecode(name if names[name] == 1 else own): (number, os.fsdecode(own))
            for number, (name, own) in enumerate(entries)
        }

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Scene:
        number, path = self._entries[name]
        opened = extension("geo").catalog_open_scene(self._handle, number, self._options)
        scene = Scene.__new__(Scene)
        scene._options, scene._settings = self._options, self._settings
        scene._describe(path, opened)
        return scene
