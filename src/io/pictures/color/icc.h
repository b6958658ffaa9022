/* ICC profiles, through Little CMS. */
#ifndef SPATE_IO_PICTURES_COLOR_ICC_H
#define SPATE_IO_PICTURES_COLOR_ICC_H

#include <lcms2.h>

#include "io/pictures/picture.h"

/* Makes a profile, or returns NULL for invalid primaries. With no primaries it is grey, and a gamma
 * of 0 is sRGB's curve. */
cmsHPROFILE icc_create(const chromaticities *primaries, double gamma);

/* From the profile to sRGB's primaries with this gamma. */
cmsHTRANSFORM icc_transform(GBytes *profile, cmsUInt32Number from, cmsUInt32Number to, double gamma,
                            GError **error);

/* From one profile to another. NULL stands for sRGB. */
cmsHTRANSFORM icc_transform_between(GBytes *source, cmsUInt32Number from, GBytes *target,
                                    cmsUInt32Number to, GError **error);

#endif
