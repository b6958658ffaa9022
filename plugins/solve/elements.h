#ifndef GST_SPATE_SOLVE_ELEMENTS_H
#define GST_SPATE_SOLVE_ELEMENTS_H

#include "base/caps.h"
#include "base/element.h"
#include "base/filter.h"
#include "base/source.h"
#include "solve/options.h"

G_DECLARE_FINAL_TYPE(GstSpateFtmSrc, gst_spate_ftm_src, GST_SPATE, FTM_SRC, GstSpateSource)
G_DECLARE_FINAL_TYPE(GstSpateHeat, gst_spate_heat, GST_SPATE, HEAT, GstSpateFilter)
G_DECLARE_FINAL_TYPE(GstSpatePoisson, gst_spate_poisson, GST_SPATE, POISSON, GstSpateFilter)
G_DECLARE_FINAL_TYPE(GstSpateSpmv, gst_spate_spmv, GST_SPATE, SPMV, GstSpateTransform)

#endif
