/* Everything that is known about each kind of product. Bands are listed in the order of
 * spate_role: red, NIR, green, blue, red edge, SWIR. */
#include "geo/products/product.h"

#define BIT(n) (1u << (n))

#define SCL                                                                 \
    {                                                                       \
        "SCL", "classes 0, 1, 3, 8, 9 and 10",                              \
            .classes = BIT(0) | BIT(1) | BIT(3) | BIT(8) | BIT(9) | BIT(10) \
    }

/* Suffixes that people add to the names of clipped files. */
#define CLIPPED "(?<after>[_ -](clip|crop|subset|aoi).*)?"

#define BEFORE "(?<before>.*[_ -])?"

#define OLI_BANDS .bands = {"(B|band)4", "(B|band)5", "(B|band)3", "(B|band)2", NULL, "(B|band)7"}
#define TM_BANDS .bands = {"(B|band)3", "(B|band)4", "(B|band)2", "(B|band)1", NULL, "(B|band)7"}
#define SENTINEL2_BANDS .bands = {"B0?4", "B0?8|B8A", "B0?3", "B0?2", "B0?5", "B12"}
#define QA_PIXEL .mask = {"QA_PIXEL", "bits 0 to 4", .bits = 0x1f}

/* Scenes and the tiles of Analysis Ready Data. Before Collection 1, names had no underscores. */
#define COLLECTION_2(craft) \
    BEFORE "(?<id>" craft   \
           "_(L[12].._\\d{6}_\\d{8}_\\d{8}_02_..|(CU|AK|HI)_\\d{6}_\\d{8}_\\d{8}_02))"
#define COLLECTION_1(craft)                                                                   \
    BEFORE "(?<id>" craft "_(L1.._\\d{6}_\\d{8}_\\d{8}_01_..|(CU|AK|HI)_\\d{6}_\\d{8}_\\d{8}" \
           "_C01_V01)|" craft "\\d{13}[A-Z]{3}\\d\\d)"

#define LEVEL_2 .scale = 2.75e-5, .offset = -0.2, .nodata = &zero, QA_PIXEL
#define ESPA                                                      \
    .scale = 1e-4, .nodata = &usgs_fill, .saturated = &espa_full, \
    .mask = {"pixel_qa|PIXELQA", "bits 0, 3 and 5", .bits = 0x29}

/* clang-format off */
#define LANDSAT(name, craft, ...)                                                                  \
    {name ", Collection 2, top of atmosphere",                                                     \
     COLLECTION_2(craft) "_(TOA_|(?=QA_PIXEL))(?<part>.+?)" CLIPPED,                               \
     .secondary = true, LEVEL_2, __VA_ARGS__},                                                     \
    {name ", Collection 2", COLLECTION_2(craft) "_(SR_)?(?<part>.+?)" CLIPPED,                     \
     .read_metadata = spate_read_landsat, LEVEL_2, __VA_ARGS__},                                   \
    {name ", Collection 1, surface reflectance",                                                   \
     COLLECTION_1(craft) "_(SR_?|(?=pixel_?qa))(?<part>.+?)" CLIPPED, ESPA, __VA_ARGS__},          \
    {name ", Collection 1, top of atmosphere",                                                     \
     COLLECTION_1(craft) "_(toa_|TA|(?=pixel_?qa))(?<part>.+?)" CLIPPED,                           \
     .secondary = true, ESPA, __VA_ARGS__},                                                        \
    {name ", Collection 1 or earlier", COLLECTION_1(craft) "_(?<part>B.+?)" CLIPPED,               \
     .secondary = true, .read_metadata = spate_read_landsat, .offset_varies = true,                \
     .nodata = &zero, .mask = {"BQA", "bits 0, 4, 8 and 12", .bits = 0x1111}, __VA_ARGS__}
/* clang-format on */

#define MSS(craft)                                                                             \
    .files = COLLECTION_2(craft) "_(?<part>.+?)" CLIPPED, .read_metadata = spate_read_landsat, \
    .offset_varies = true, .nodata = &zero, QA_PIXEL

/* Bands that were saved one by one, as Earth Engine and SNAP do. */
#define LOOSE_LEVEL_2 "((?<id>.*?)[_. -])?(SR_(?=B)|(?=QA))(?<part>B[1-7]|QA_PIXEL)" CLIPPED
#define LOOSE_BANDS \
    "((?<id>.*?)[_.-])?(?<part>B0?[1-9]|B1[0-2]|B8A|SCL|AOT|WVP|TCI|PVI)(_\\d0m)?" CLIPPED
#define NAMES_OLI "(?<![a-z])(L[CO]0?[89]|landsat.?[89])"
#define NAMES_TM "(?<![a-z])(L[TE]0?[457]|landsat.?[457])"
#define NAMES_MSI "(?<![a-z])(S2[A-D]?[_.-]|MSIL[12]|sentinel.?2|T\\d\\d[A-Z]{3}[_.])"

/* The names of NASA's own files, and of AppEEARS's subsets. */
#define HLS(sensor)                                                                             \
    .files = "(?<id>HLS\\." sensor "\\..+\\.v\\d\\.\\d|HLS" sensor "\\.\\d{3})[._](?<part>.+?)" \
             "(?<after>_doy\\d+.*|[_ -](clip|crop|subset|aoi).*)?",                             \
    .scale = 1e-4, .nodata = &usgs_fill, .mask = {"Fmask", "bits 1 to 3", .bits = 0xe}

#define THEIA(form)                                                                            \
    .files =                                                                                   \
        "(?<id>SENTINEL2[A-DX]_\\d{8}-\\d{6}-\\d{3}_L[23]A_T\\w{5}_[A-Z](_V\\d+-\\d+)?)_" form \
        "(?<part>.+?)" CLIPPED,                                                                \
    SENTINEL2_BANDS, .extras = "..._(R\\d|ALL).*", .scale = 1e-4, .nodata = &theia_fill,       \
    .mask = {"CLM_R1", "any bit", .bits = 0xff}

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

static const double zero = 0, usgs_fill = -9999, theia_fill = -10000, espa_full = 20000,
                    full = 65535;

const spate_kind spate_kinds[] = {
    LANDSAT("Landsat 8 or 9", "L[CO]0?[89]", OLI_BANDS),
    LANDSAT("Landsat 4, 5 or 7", "L[TE]0?[457]", TM_BANDS),
    {"Landsat 1 to 3, MSS", MSS("LM0[123]"), .bands = {"B5", "B7", "B4"}},
    {"Landsat 4 or 5, MSS", MSS("LM0[45]"), .bands = {"B2", "B4", "B1"}},
    {"Landsat 8 or 9, level 2", LOOSE_LEVEL_2, ".*(" NAMES_OLI "|SR_B6).*", LEVEL_2, OLI_BANDS},
    {"Landsat 4, 5 or 7, level 2", LOOSE_LEVEL_2, ".*" NAMES_TM ".*", LEVEL_2, TM_BANDS},
    {"Sentinel-2 from Theia, with no correction for slope", THEIA("(SRE_|(?=CLM))"),
     .secondary = true},
    {"Sentinel-2 from Theia", THEIA("(FR[EC]_)?")},
    {"HLS L30", HLS("L30"), .bands = {"B04", "B05", "B03", "B02", NULL, "B07"}},
    {"HLS S30", HLS("S30"), .bands = {"B04", "B8A", "B03", "B02", "B05", "B12"}},
    {"PlanetScope reflectance", PLANETSCOPE, .stack = "(.+_)?(SR|toar)(_.+)?", .scale = 1e-4},
    {"PlanetScope radiance", PLANETSCOPE, .stack = "Analytic(?!.*_DN).*",
     .read_metadata = spate_read_planet},
    {"a composite", .files = "(?<id>(.*_)?composite)(_(?<part>udm2))?", .stack = "",
     .read_metadata = spate_read_stac, .offset_varies = true, .mask = UDM2},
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
    /* The browser's scale depends on the format chosen, and it has applied any offset. */
    {"Sentinel-2 from the Copernicus Browser",
     "(?<id>.*Sentinel-2_[^/]*?)_(?<part>B..)_\\(Raw\\)" CLIPPED, SENTINEL2_BANDS},
    {"Landsat 8 or 9 from the EO Browser", "(?<id>.*Landsat_8.*?)_(?<part>B..)_\\(Raw\\)" CLIPPED,
     .bands = {"B04", "B05", "B03", "B02", NULL, "B07"}},
    {
        "Sentinel-2",
        LOOSE_BANDS,
        "(?![^/]*/.*L[COTE]0[4-9]_).*(" NAMES_MSI ".*|(B0\\d|B8A|B12|SCL)[^/]*)",
        SENTINEL2_BANDS,
        .extras = "TCI|PVI",
        .read_metadata = spate_read_sentinel2,
        .scale = 1e-4,
        .offset_varies = true,
        .nodata = &zero,
        .saturated = &full,
        .mask = SCL,
    },
    {"Landsat 8 or 9", LOOSE_BANDS, ".*" NAMES_OLI ".*", OLI_BANDS, .offset_varies = true,
     .read_metadata = spate_read_stac},
    {"Landsat 4, 5 or 7", LOOSE_BANDS, ".*" NAMES_TM ".*", TM_BANDS, .offset_varies = true,
     .read_metadata = spate_read_stac},
    {"DJI Mavic 3M frames", "(?<id>DJI_\\d{14}_\\d{4}_MS)_(?<part>R|NIR|G|RE)", .is_camera = true,
     .bands = {"R", "NIR", "G", NULL, "RE"}},
    {"DJI P4 Multispectral frames", "(?<id>DJI_\\d{3})(?<part>[1-5])", .is_camera = true,
     .common_names = true, .bands = {"3", "5", "2", "1", "4"}},
    {"MicaSense frames", "(?<id>(.*_)?IMG_\\d{4})_(?<part>[1-9]|1[01])", .is_camera = true,
     .bands = {"3", "4", "2", "1", "5"}},
    {"Parrot Sequoia frames", "(?<id>IMG_\\d{6}_\\d{6}_\\d{4})_(?<part>RED|NIR|GRE|REG)",
     .is_camera = true, .bands = {"RED", "NIR", "GRE", NULL, "REG"}},
    {
        "files named after their bands",
        .files =
            "((?<id>.*?)[_. -])?(?<part>R|RED|NIR|NIR08|G|GRE|GREEN|B|BLUE|RE|REG|RED[_ -]?EDGE1?|"
            "SWIR22?|SCL|VISUAL)",
        .bands = {"R|RED", "NIR|NIR08", "G|GRE|GREEN", "B|BLUE", "RE|REG|RED.?EDGE1?", "SWIR22?"},
        .extras = "VISUAL",
        .common_names = true,
        .read_metadata = spate_read_stac,
        .offset_varies = true,
        .mask = SCL,
    },
    {0},
};

/* A name may follow "Band 3:" and may end with its wavelength. */
#define NAMED(names) "(band[ _]?\\d+[ :_-]+)?(" names ")([ _]?band)?([ _(-]*\\d{3,4} ?(nm)?\\)?)?"

const spate_role_clues spate_clues[] = {
    {NAMED("r|red"), 620, 665, 690},
    {NAMED("n|nir|near[ _-]?(ir|infra[ _-]?red)"), 760, 842, 900, "B8A|nir08|nir_1"},
    {NAMED("g|green"), 535, 560, 590},
    {NAMED("b|blue"), 450, 490, 515},
    {NAMED("re|red[ _-]?edge[ _]?1?"), 700, 710, 745},
    {NAMED("swir[ _]?22?"), 2080, 2200, 2350},
};

#define HAS(names) "(?=.*\n(" names ")\n)"

/* B4 and B8 alone could be Landsat's red and panchromatic, or merely the fourth and eighth. */
#define TEN_METRE_BANDS "(?!.*\n(B5|B1)\n)" HAS("B8") HAS("B[23]")
#define OLI_LEVEL_1 HAS("QA_PIXEL|Fmask") HAS("B09|B9|B10|B11")

const spate_band_naming spate_band_namings[] = {
    {
        NAMES_MSI,
        TEN_METRE_BANDS "|" HAS("B8A|B08|B12|QA60|SCL"),
        {"B0?4", "B0?8", "B0?3", "B0?2", "B0?5", "B12"},
    },
    {
        NAMES_OLI "|HLS.?L30",
        OLI_LEVEL_1 "|" HAS("SR_B6|ST_B10|SR_QA_AEROSOL"),
        {"(SR_)?B0?4", "(SR_)?B0?5", "(SR_)?B0?3", "(SR_)?B0?2", NULL, "(SR_)?B0?7"},
    },
    {
        NAMES_TM,
        HAS("ST_B6|SR_ATMOS_OPACITY|SR_CLOUD_QA|B6_VCID_1"),
        {"(SR_)?B3", "(SR_)?B4", "(SR_)?B2", "(SR_)?B1", NULL, "(SR_)?B7"},
    },
    {
        "M[OY]D09",
        HAS("sur_refl_b01"),
        {"sur_refl_b01", "sur_refl_b02", "sur_refl_b04", "sur_refl_b03", NULL, "sur_refl_b07"},
    },
    {0},
};
