#include "cli/operation/math_nodata.h"

#include "cli/cli.h"
#include "io/pictures/nodata.h"
#include "ops/math/nan.h"

gboolean mask_nan_results(picture *found, const spate_call *call, GError **error)
{
    if (!picture_init(found, SPATE_FORMAT_GRAY8, (guint32)call->out.width,
                      (guint32)call->out.height, error))
        return FALSE;
    spate_call search = *call;
    search.out = spate_view_of_image(&found->image);
    spate_error reason;
    if (!SUCCEEDS(spate_private_math_find_nan(&search, &reason), error))
        return FALSE;
    found->nodata = (nodata){.has_value = TRUE, .value = G_MAXUINT8};
    const gboolean done = !nodata_exists(found) || nodata_find(found, error);
    found->nodata.value = 0; /* for a source that has none */
    return done;
}
