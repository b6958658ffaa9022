/* Everything that is known about each kind of product. Bands are listed in the order of
 * spate_role: red, NIR, green, blue, red edge, SWIR. */
#include "geo/product.h"

#define BIT(n) (1u << (n))

#define SCL                                                                 \
    {                                                                       \
        "SCL", "classes 0, 1, 3, 8, 9 and 10",                              \
            .classes = BIT(0) | BIT(1) | BIT(3) | BIT(8) | BIT(9) | BIT(10) \
    }

/* What people add to the names of files that they have cut down. */
#define CLIPPED "(?<after>[_ -](clip|crop|subset|aoi).*)?"

#define LANDSAT(satellites)                                                                 \
    .files = "(?<before>.*[_ -])?(?<id>" satellites "_L[12].._\\d{6}_\\d{8}_\\d{8}_02_..)"  \
             "_(SR_)?(?<part>.+?)" CLIPPED,                                                 \
    .read_metadata = spate_read_landsat, .scale = 2.75e-5, .offset = -0.2, .nodata = &zero, \
    .mask = {"QA_PIXEL", "bits 0 to 4", .bits = 0x1f}

#define HLS(sensor)                                                                    \
    .files = "(?<id>HLS\\." sensor "\\..+\\.v\\d\\.\\d)\\.(?<part>.+)", .scale = 1e-4, \
    .nodata = &hls_fill, .mask = {"Fmask", "bits 1 to 3", .bits = 0xe}

#define SENTINEL2_BANDS                          \
    {                                            \
        "B04", "B08", "B03", "B02", "B05", "B12" \
    }

#define UDM2                                               \
    {                                                      \
        "udm2.*", "not clear in band 1", .classes = BIT(0) \
    }

#define PLANETSCOPE                                                                              \
    .files =                                                                                     \
        "(?<id>\\d{8}_\\d{6}_.+?|\\d+_\\d{7}_\\d{4}-\\d\\d-\\d\\d_[0-9a-z]+)_([13][AB]_|BGRN_)?" \
        "(?<part>(Analytic|SR|udm|DN_udm|Visual).*)",                                            \
    .orders = {{4, {3, 4, 2, 1}}, {8, {6, 8, 4, 2, 7}}}, .nodata = &zero,                        \
    .extras = "(DN_)?udm.*|Visual.*|.*_DN_udm.*", .mask = UDM2

static const double zero = 0, hls_fill = -9999, full = 65535;

const spate_kind spate_kinds[] = {
    {"Landsat 8 or 9, Collection 2", LANDSAT("L[CO]0[89]"),
     .bands = {"B4", "B5", "B3", "B2", NULL, "B7"}},
    {"Landsat 4, 5 or 7, Collection 2", LANDSAT("L[TE]0[457]"),
     .bands = {"B3", "B4", "B2", "B1", NULL, "B7"}},
    {"HLS L30", HLS("L30"), .bands = {"B04", "B05", "B03", "B02", NULL, "B07"}},
    {"HLS S30", HLS("S30"), .bands = {"B04", "B8A", "B03", "B02", "B05", "B12"}},
    {"PlanetScope reflectance", PLANETSCOPE, .stack = "(.+_)?(SR|toar)(_.+)?", .scale = 1e-4},
    {"PlanetScope radiance", PLANETSCOPE, .stack = "Analytic(?!.*_DN).*",
     .read_metadata = spate_read_planet},
    {"a composite", .files = "(?<id>(.*_)?composite)(_(?<part>udm2))?", .stack = "", .mask = UDM2},
    {
        "NAIP",
        .files = "(?<id>([a-z]{2}_)?m_\\d{7}_[ns][ew]_\\d\\d_.+)(?<part>)",
        .stack = "",
        .orders = {{4, {1, 4, 2, 3}}},
    },
    {
        "Sentinel-2 from sen2r",
        .files = "(?<id>S2[A-D](1C|2A)_\\d{8}_\\d{3}_[^_]*)_(?<part>[^_]+)_\\d0",
        .stack = "BOA|TOA",
        .extras = "RGB....",
        .orders = {{11, {4, 8, 3, 2, 5, 11}}, {12, {4, 8, 3, 2, 5, 12}}},
        .scale = 1e-4,
        .offset_varies = true,
        .mask = SCL,
    },
    {
        "Sentinel-2 from the Copernicus Browser", /* whose scale depends on the format chosen */
        .files = "(?<id>.*Sentinel-2_L..)_(?<part>B..)_\\(Raw\\)",
        .bands = SENTINEL2_BANDS,
    },
    {
        "Sentinel-2",
        .files = "((?<id>.*?)[_.-])?"
                 "(?<part>B0[1-9]|B1[0-2]|B8A|SCL|AOT|WVP|TCI|PVI)(_\\d0m)?" CLIPPED,
        .bands = SENTINEL2_BANDS,
        .extras = "TCI|PVI",
        .read_metadata = spate_read_sentinel2,
        .scale = 1e-4,
        .offset_varies = true,
        .nodata = &zero,
        .saturated = &full,
        .mask = SCL,
    },
    {
        "files named after their bands",
        .files =
            "((?<id>.*?)[_. -])?(?<part>R|RED|NIR|NIR08|G|GRE|GREEN|B|BLUE|RE|REG|RED[_ -]?EDGE1?|"
            "SWIR22?|SCL|VISUAL)",
        .bands = {"R|RED", "NIR|NIR08", "G|GRE|GREEN", "B|BLUE", "RE|REG|RED.?EDGE1?", "SWIR22?"},
        .extras = "VISUAL",
        .common_names = true,
        .read_metadata = spate_read_stac,
        .mask = SCL,
    },
    {0},
};

/* A name may follow "Band 3:" and may end with its wavelength. */
#define NAMED(names) "(band[ _]?\\d+[ :_-]+)?(" names ")([ _]?band)?([ _(-]*\\d{3,4} ?(nm)?\\)?)?"

const spate_role_clues spate_clues[] = {
    {NAMED("r|red"), "B0?4", 620, 665, 690},
    {NAMED("n|nir|near[ _-]?(ir|infra[ _-]?red)"), "B0?8", 760, 842, 900},
    {NAMED("g|green"), "B0?3", 535, 560, 590},
    {NAMED("b|blue"), "B0?2", 450, 490, 515},
    {NAMED("re|red[ _-]?edge[ _]?1?"), "B0?5", 700, 710, 745},
    {NAMED("swir[ _]?22?"), "B12", 2080, 2200, 2350},
};

const spate_offset_clue spate_offset_clues[] = {
    {"SR_B\\d|.*L[COTE]0\\d_L2S.*|.*/nir08\\.[^/]*",
     "these look like Landsat level-2 bands, but nothing declares their offset, so 0 is used; "
     "unless it has been applied they need --scale 0.0000275 --offset -0.2, and --offset 0 says "
     "that it has"},
    {"B0?8A|B08|SCL|.*[/_.-]B08(_10m)?\\.[^/]*|.*S2[A-D](_MSIL|2A_|1C_).*",
     "these look like Sentinel-2 bands, but nothing declares their offset, so 0 is used; from "
     "baseline 04.00, unless it has been applied, they need --scale 0.0001 --offset -0.1, and "
     "--offset 0 says that it has"},
    {0},
};
