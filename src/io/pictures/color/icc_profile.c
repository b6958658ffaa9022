#include "io/pictures/color/color.h"
#include "io/pictures/color/icc.h"

static cmsCIExyY xyy(const float xy[2])
{
    return (cmsCIExyY){xy[0], xy[1], 1};
}

cmsHPROFILE icc_create(const chromaticities *primaries, double gamma)
{
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    cmsToneCurve *curve =
        gamma > 0 ? cmsBuildGamma(NULL, gamma) : cmsBuildParametricToneCurve(NULL, 4, srgb);
    cmsHPROFILE profile = NULL;
    if (curve && primaries) {
        const cmsCIExyY white = xyy(primaries->white);
        const cmsCIExyYTRIPLE corners = {xyy(primaries->red), xyy(primaries->green),
                                         xyy(primaries->blue)};
        profile = cmsCreateRGBProfile(&white, &corners, (cmsToneCurve *[]){curve, curve, curve});
    } else if (curve) {
        profile = cmsCreateGrayProfile(cmsD50_xyY(), curve);
    }
    cmsFreeToneCurve(curve);
    return profile;
}

static cmsHPROFILE open_profile(GBytes *profile)
{
    return profile ? cmsOpenProfileFromMem(g_bytes_get_data(profile, NULL),
                                           (cmsUInt32Number)g_bytes_get_size(profile))
                   : icc_create(&srgb_primaries, 0);
}

/* Closes both profiles. */
static cmsHTRANSFORM link_profiles(cmsHPROFILE source, cmsUInt32Number from, cmsHPROFILE target,
                                   cmsUInt32Number to, GError **error)
{
    const gboolean inks = T_COLORSPACE(from) == PT_CMYK;
    /* Little CMS's 16-bit shortcut is several levels off near the edge of the gamut. */
    const cmsUInt32Number flags = inks                 ? cmsFLAGS_BLACKPOINTCOMPENSATION
                                  : T_BYTES(from) == 2 ? cmsFLAGS_NOOPTIMIZE
                                                       : 0;
    cmsHTRANSFORM transform =
        source && target
            ? cmsCreateTransform(source, from, target, to, INTENT_RELATIVE_COLORIMETRIC, flags)
            : NULL;
    cmsCloseProfile(source);
    cmsCloseProfile(target);
    if (!transform)
        set_failure(error, "its ICC profile is damaged, or is not for this conversion");
    return transform;
}

cmsHTRANSFORM icc_transform(GBytes *profile, cmsUInt32Number from, cmsUInt32Number to, double gamma,
                            GError **error)
{
    return link_profiles(open_profile(profile), from, icc_create(&srgb_primaries, gamma), to,
                         error);
}

cmsHTRANSFORM icc_transform_between(GBytes *source, cmsUInt32Number from, GBytes *target,
                                    cmsUInt32Number to, GError **error)
{
    return link_profiles(open_profile(source), from, open_profile(target), to, error);
}
