/* spatemath is a filter, whose second and third pictures may also be streams: the pads sink_1 and
 * sink_2, if they are requested. */
#include "elements.h"

struct _GstSpateMath {
    GstSpateSideFilter parent;
};

G_DEFINE_TYPE(GstSpateMath, gst_spate_math, GST_SPATE_TYPE_SIDE_FILTER)

static void gst_spate_math_class_init(GstSpateMathClass *klass)
{
    gst_spate_side_filter_describe(klass, "math", "sink_%u");
    klass->parent_class.sides[0] = (GstSpateSide){"sink_1", "second"};
    klass->parent_class.sides[1] = (GstSpateSide){"sink_2", "third"};
}

static void gst_spate_math_init(GstSpateMath *self)
{
}
