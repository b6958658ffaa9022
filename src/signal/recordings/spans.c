/* Reads spans of samples. One read joins consecutive spans, up to the next gap. */
#include "signal/recordings/recording.h"

/* A pipe is read a twentieth of a second at a time, so that a live display keeps moving. */
static size_t read_size(const spate_recording *self, size_t block)
{
    const double live = self->info.signal.planes * spate_bytes_per_second(&self->info.signal) / 20;
    const size_t size =
        self->input.is_pipe ? (size_t)fmin(live + 64, SPATE_READ_SIZE) / 16 * 16 : SPATE_READ_SIZE;
    return MAX(size / block, 1) * block;
}

static spate_status start_span(spate_recording *self, spate_error *error)
{
    if (self->next_span)
        SPATE_TRY(self->next_span(self, &self->span, error));
    if (self->span.lost == 0 && self->span.size == 0)
        self->next_span = NULL;
    return SPATE_OK;
}

spate_status spate_read_blocks(spate_recording *self, uint8_t *memory, size_t block,
                               spate_samples *samples, spate_error *error)
{
    spate_span *span = &self->span;
    for (const size_t room = read_size(self, block); samples->size < room;) {
        if (span->lost == 0 && span->size == 0)
            SPATE_TRY(start_span(self, error));
        if (span->lost && samples->size == 0)
            *samples = (spate_samples){NULL, (size_t)span->lost};
        if (!samples->data)
            span->lost = 0;
        if (!samples->data || span->lost || span->size == 0)
            break;

        const size_t wanted = MIN(room - samples->size, (size_t)span->size);
        size_t count = 0;
        SPATE_TRY(
            spate_input_read_some(&self->input, memory + samples->size, wanted, &count, error));
        span->size -= (int64_t)count;
        samples->size += count;
        self->span_bytes += (int64_t)count;
        if (count == 0 || (count < wanted && samples->size % block == 0))
            break;
    }
    return SPATE_OK;
}

spate_status spate_read_spans(spate_recording *self, uint8_t *memory, spate_samples *samples,
                              spate_error *error)
{
    SPATE_TRY(spate_read_blocks(self, memory, 1, samples, error));
    if (samples->size == 0 && 8 * self->span_bytes % spate_instant_bits(&self->info.signal) >= 8)
        spate_recording_warn(self, "it ends in the middle of a sample, which is left out");
    return SPATE_OK;
}

spate_status spate_measure_spans(spate_recording *self, spate_error *error)
{
    spate_input *input = &self->input;
    const spate_recording before = *self;
    while (self->span.lost > 0 || self->span.size > 0) {
        const int64_t size = MIN(self->span.size, input->size - input->position);
        self->length += (double)(self->span.lost + size) / self->info.signal.planes;
        self->span_bytes += size;
        if (size < self->span.size)
            break;
        SPATE_TRY(spate_input_skip(input, size, error));
        self->span = (spate_span){0};
        SPATE_TRY(start_span(self, error));
    }
    self->span = before.span;
    self->span_bytes = before.span_bytes;
    self->next_span = before.next_span;
    return spate_input_seek(input, before.input.position, error);
}
