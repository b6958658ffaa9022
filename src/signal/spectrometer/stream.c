/* Cuts pushed bytes into segments. A segment within one push is read in place. One that spans
 * pushes is read from the carry, a buffer of the bytes that earlier pushes left over. */
#include "signal/spectrometer/spectrometer.h"

enum {
    /* Bytes of all planes in one upload, and in one chunk that goes through the carry. */
    CHUNK = 8 << 20,
    /* A byte's address in the carry and its position agree modulo this, so numbers are aligned. */
    ALIGNMENT = 16,
    MAX_RUN = 1 << 24, /* segments */
};

/* Bins 60 dB below this peak are the least that floats hold at full precision. */
#define LEAST_PEAK 1e-32f

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t instant_bits(const spate_spectrum_plan *plan)
{
    return (int64_t)plan->channels * plan->parts * plan->decoder.bits;
}

static int64_t first_bit(const spate_spectrum_plan *plan, int64_t segment)
{
    return segment * plan->hop * instant_bits(plan);
}

static int64_t end_byte(const spate_spectrum_plan *plan, int64_t segment)
{
    return (first_bit(plan, segment) + (int64_t)plan->fft * plan->taps * instant_bits(plan) + 7) /
           8;
}

/* The most that the carry must keep, with room for rounding at both ends. */
static int64_t span_bytes(const spate_spectrum_plan *plan)
{
    return end_byte(plan, 0) + (int64_t)2 * ALIGNMENT;
}

static int64_t chunk_bytes(const spate_spectrum_plan *plan)
{
    return (int64_t)spate_align((size_t)(CHUNK / plan->planes), ALIGNMENT);
}

/* The first segment that does not start before the position. */
static int64_t segment_from(const spate_spectrum_plan *plan, int64_t position)
{
    return (8 * position + first_bit(plan, 1) - 1) / first_bit(plan, 1);
}

static int64_t segments_within(const spate_spectrum_plan *plan, int64_t position)
{
    const int64_t spare = 8 * position / instant_bits(plan) - (int64_t)plan->fft * plan->taps;
    return spare < 0 ? 0 : spare / plan->hop + 1;
}

/* The first segment for whose integration the sums have no room. */
static int64_t segment_limit(const spate_spectrometer *self)
{
    return least((self->first_integration + self->capacity) * self->finish.per_integration,
                 self->next_segment + MAX_RUN);
}

/* Bytes in the kernels' memory, and the position of the first. */
typedef struct source {
    spate_plane planes;
    int64_t start;
} source;

static spate_status add_segments(spate_spectrometer *self, const source *from, int plane,
                                 int planes, int64_t first, int64_t end, spate_error *error)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int64_t length = self->finish.per_integration,
                  integration = first / length - self->first_integration;
    const int64_t bit = first_bit(plan, first);
    const spate_segments run = {
        .data = from->planes.data + plane * from->planes.stride + (bit / 8 - from->start),
        .stride = from->planes.stride,
        .first_number = bit % 8 / plan->decoder.bits,
        .planes = planes,
        .count = (int)(end - first),
        .head = (int)least(length - first % length, end - first),
        .per_integration = (int)least(length, MAX_RUN),
        .sums = (double *)self->sums.data +
                (integration * plan->planes + plane) * plan->channels * plan->stream_sums,
    };
    return self->kernels->add(self->accumulator, &run, error);
}

/* Adds the segments that end by `end`. Neighbouring planes with the same losses make one run. */
static spate_status advance(spate_spectrometer *self, const source *from, int64_t end,
                            spate_error *error)
{
    const int64_t last = least(segments_within(&self->plan, end), segment_limit(self));
    for (int plane = 0; plane < self->plan.planes; plane++)
        if (self->clean_from[plane] < self->next_segment)
            self->clean_from[plane] = self->next_segment;
    for (int plane = 0, next; plane < self->plan.planes; plane = next) {
        const int64_t first = self->clean_from[plane];
        for (next = plane + 1; next < self->plan.planes && self->clean_from[next] == first;)
            next++;
        if (first < last)
            SPATE_TRY(add_segments(self, from, plane, next - plane, first, last, error));
    }
    self->next_segment = last;
    return SPATE_OK;
}

static source carry_of(const spate_spectrometer *self)
{
    return (source){{self->carry.data, (ptrdiff_t)self->carry_stride, 0, self->plan.planes,
                     self->context->kernel_memory},
                    self->carry_start};
}

static spate_status copy_bytes(spate_spectrometer *self, source from, source to, int64_t start,
                               int64_t end, spate_error *error)
{
    from.planes.data += start - from.start;
    to.planes.data += start - to.start;
    from.planes.row_bytes = to.planes.row_bytes = (size_t)(end - start);
    return end > start ? self->context->backend.copy(self->context, &from.planes, &to.planes, error)
                       : SPATE_OK;
}

/* Makes the carry start at the next segment, and returns the position of that one's first byte. */
static int64_t restart_carry(spate_spectrometer *self)
{
    const int64_t needed = first_bit(&self->plan, self->next_segment) / 8;
    self->carry_start = needed / ALIGNMENT * ALIGNMENT;
    return needed;
}

/* The carry holds two spans and a chunk, so the bytes that move to its front never overlap it. */
static spate_status pass_through_carry(spate_spectrometer *self, const source *from, int64_t end,
                                       spate_error *error)
{
    while (self->position < end) {
        const int64_t next = least(self->position + chunk_bytes(&self->plan), end);
        if (next - self->carry_start > (int64_t)self->carry_stride) {
            const source old = carry_of(self);
            const int64_t needed = restart_carry(self);
            SPATE_TRY(copy_bytes(self, old, carry_of(self), needed, self->position, error));
        }
        const source carry = carry_of(self);
        SPATE_TRY(copy_bytes(self, *from, carry, self->position, next, error));
        self->position = next;
        SPATE_TRY(advance(self, &carry, next, error));
    }
    return SPATE_OK;
}

static spate_status consume(spate_spectrometer *self, const source *from, int64_t end,
                            spate_error *error)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int bits = plan->decoder.bits;
    const size_t sample_alignment = bits < 8 || bits == 24 ? 1 : (size_t)(bits / 8 * plan->parts);
    const size_t skew = ((uintptr_t)from->planes.data - (uintptr_t)from->start) |
                        (plan->planes > 1 ? (size_t)from->planes.stride : 0);
    if (skew % sample_alignment != 0 || end - from->start < 2 * span_bytes(plan))
        return pass_through_carry(self, from, end, error);

    const int64_t first_inside = segment_from(plan, from->start);
    if (self->next_segment < first_inside)
        SPATE_TRY(pass_through_carry(self, from, end_byte(plan, first_inside - 1), error));
    SPATE_TRY(advance(self, from, end, error));
    self->position = end;
    const int64_t needed = restart_carry(self);
    return copy_bytes(self, *from, carry_of(self), needed, end, error);
}

static spate_status push_chunk(spate_spectrometer *self, const spate_samples *samples,
                               size_t offset, int64_t end, spate_error *error)
{
    spate_context *context = self->context;
    const size_t size = (size_t)(end - self->position);
    source from = {{(uint8_t *)samples->data + offset,
                    (ptrdiff_t)(self->plan.planes > 1 ? samples->stride : size), size,
                    self->plan.planes, samples->memory},
                   self->position};
    SPATE_TRY(context->backend.begin(context, &from.planes, 1, error));
    return context->backend.end(context, consume(self, &from, end, error), error);
}

/* Up to the capacity, which only a gap can pass. */
static int finished_integrations(const spate_spectrometer *self)
{
    return (int)least(self->next_segment / self->finish.per_integration - self->first_integration,
                      self->capacity);
}

static spate_status emit_finished(spate_spectrometer *self, spate_error *error)
{
    while (finished_integrations(self) > 0)
        SPATE_TRY(spate_emit_integrations(self, finished_integrations(self), error));
    return SPATE_OK;
}

/* One byte of packed samples can complete more segments than there was room for. */
static spate_status make_room(spate_spectrometer *self, spate_error *error)
{
    spate_context *context = self->context;
    for (;;) {
        if (finished_integrations(self) == self->capacity)
            SPATE_TRY(spate_emit_integrations(self, self->capacity, error));
        if (self->next_segment == segments_within(&self->plan, self->position))
            return SPATE_OK;
        const source carry = carry_of(self);
        SPATE_TRY(context->backend.begin(context, NULL, 0, error));
        SPATE_TRY(
            context->backend.end(context, advance(self, &carry, self->position, error), error));
    }
}

/* Every segment that ends within a gap is lost. */
static spate_status push_gap(spate_spectrometer *self, int64_t end, spate_error *error)
{
    self->position = end;
    self->next_segment = segments_within(&self->plan, end);
    restart_carry(self);
    return emit_finished(self, error);
}

static spate_status reserve_carry(spate_spectrometer *self, spate_error *error)
{
    const spate_spectrum_plan *plan = &self->plan;
    self->carry_stride = spate_align((size_t)(2 * span_bytes(plan) + chunk_bytes(plan)), 64);
    return spate_buffer_reserve(self->context, &self->carry,
                                self->carry_stride * (size_t)plan->planes, error);
}

spate_status spate_private_spectrometer_queue(spate_spectrometer *self,
                                              const spate_samples *samples, spate_error *error)
{
    SPATE_REQUIRE(self && samples, error, "%s is NULL", self ? "samples" : "spectrometer");
    SPATE_REQUIRE((unsigned)samples->memory <= SPATE_MEMORY_DEVICE, error,
                  "samples has the unknown memory %d", samples->memory);
    SPATE_REQUIRE(samples->size <= (size_t)(INT64_MAX / 16 - self->position), error,
                  "the stream is too long");
    SPATE_REQUIRE(!samples->data || self->plan.planes == 1 ||
                      (samples->stride >= samples->size && samples->stride <= INT32_MAX),
                  error, "stride is %zu, and must be from the size, %zu, to 2^31", samples->stride,
                  samples->size);
    SPATE_TRY(reserve_carry(self, error));

    const int64_t start = self->position, end = start + (int64_t)samples->size;
    for (int plane = 0; end > start && plane < self->plan.planes; plane++)
        if (!samples->data || (samples->lost && samples->lost[plane]))
            self->clean_from[plane] = segment_from(&self->plan, end);

    if (!samples->data)
        return end > start ? push_gap(self, end, error) : SPATE_OK;

    const bool uploads = samples->memory != self->context->kernel_memory;
    const int64_t longest = uploads ? chunk_bytes(&self->plan) : 1 << 30;
    while (self->position < end) {
        const int64_t next = least(least(self->position + longest, end),
                                   end_byte(&self->plan, segment_limit(self) - 1));
        SPATE_TRY(push_chunk(self, samples, (size_t)(self->position - start), next, error));
        SPATE_TRY(make_room(self, error));
    }
    return emit_finished(self, error);
}

spate_status spate_spectrometer_push(spate_spectrometer *spectrometer, const spate_samples *samples,
                                     spate_error *error)
{
    SPATE_TRY(spate_private_spectrometer_queue(spectrometer, samples, error));
    spate_context *context = spectrometer->context;
    return samples->memory == SPATE_MEMORY_HOST && context->backend.wait_for_uploads
               ? context->backend.wait_for_uploads(context, error)
               : SPATE_OK;
}

spate_status spate_spectrometer_finish(spate_spectrometer *spectrometer, spate_error *error)
{
    spate_spectrometer *self = spectrometer;
    SPATE_REQUIRE(self, error, "spectrometer is NULL");
    if (self->next_segment % self->finish.per_integration != 0)
        SPATE_TRY(spate_emit_integrations(self, 1, error));
    SPATE_TRY(self->context->backend.wait(self->context, 0, error));
    SPATE_TRY(spate_check_overflow(self, error));
    if (self->report->nonzero_rows && self->report->peak < LEAST_PEAK)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "the samples are so small that their power underflows a 32-bit float; "
                          "is the sample format right?");
    self->position = self->next_segment = self->carry_start = self->first_integration = 0;
    memset(self->clean_from, 0, (size_t)self->plan.planes * sizeof(*self->clean_from));
    return SPATE_OK;
}
