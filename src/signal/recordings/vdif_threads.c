/* Threads that have tunings of their own, as the VLBA's do, are coarse channels. */
#include "signal/recordings/vdif_frame.h"

static int compare_tunings(const spate_vdif_frame *a, const spate_vdif_frame *b)
{
    return a->tuning != b->tuning ? (a->tuning > b->tuning ? 1 : -1)
                                  : b->is_lower_sideband - a->is_lower_sideband;
}

static int compare_threads(gconstpointer left, gconstpointer right)
{
    const spate_vdif_frame *a = left, *b = right;
    return compare_tunings(a, b) ? compare_tunings(a, b) : a->thread - b->thread;
}

static const spate_vdif_frame *thread_at(const GArray *threads, guint index)
{
    return &g_array_index(threads, spate_vdif_frame, index);
}

/* The number of consecutive threads that share a tuning. */
static guint count_alike(const GArray *threads, guint first)
{
    guint end = first;
    while (end < threads->len &&
           compare_tunings(thread_at(threads, first), thread_at(threads, end)) == 0)
        end++;
    return end - first;
}

spate_status spate_vdif_order_threads(GArray *threads, spate_tuning *tuning,
                                      const spate_recording_params *params, spate_error *error)
{
    g_array_sort(threads, compare_threads);
    for (int i = 0; i < params->capture && threads->len > 0; i++)
        g_array_remove_range(threads, 0, count_alike(threads, 0));
    SPATE_REQUIRE(threads->len > 0, error, "it has no tuning %d", params->capture);
    const guint alike = count_alike(threads, 0);
    if (params->capture >= 0)
        g_array_set_size(threads, alike);

    const spate_vdif_frame *first = thread_at(threads, 0);
    const double step =
        alike < threads->len ? thread_at(threads, alike)->tuning - first->tuning : 0;
    for (guint i = 0, coarse = 0; i < threads->len; i += alike, coarse++) {
        const spate_vdif_frame *each = thread_at(threads, i);
        SPATE_REQUIRE(count_alike(threads, i) == alike &&
                          each->is_lower_sideband == first->is_lower_sideband &&
                          fabs(each->tuning - first->tuning - coarse * step) < 1,
                      error,
                      "its threads differ in sideband, or are tuned at uneven steps; --capture "
                      "picks one tuning, from 0 for the lowest");
    }
    tuning->center = first->tuning;
    tuning->step = step;
    tuning->per_coarse = (int)alike * first->channels;
    /* A writer that sets neither field leaves the lower sideband of 0 Hz. */
    tuning->inverted = first->is_lower_sideband &&
                       (first->tuning != 0 || step != 0 || params->center != SPATE_AUTO);
    return SPATE_OK;
}
