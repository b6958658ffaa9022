/* Frames of several threads, which may come out of order. A set is every thread's frame for one
 * time; sets wait in a ring until frames from well after them arrive. */
#include "signal/recording.h"

enum {
    LEGACY_HEADER = 16,
    HEADER = 32,
    THREAD_IDS = 1024,
    MIN_SETS = 8,
    LONGEST_GAP = 3600, /* seconds */
};

typedef struct frame {
    bool invalid, legacy, is_complex;
    int bits, channels, thread, number;
    size_t size;
    int64_t second; /* since 1970 */
} frame;

typedef struct vdif {
    frame first;
    size_t header_size, payload;
    int planes, plane_of[THREAD_IDS]; /* the second from 1 */
    int64_t per_second, start;        /* frames; the second since 1970 */

    GByteArray *ahead; /* read to find the threads */
    size_t ahead_used;
    uint8_t *held; /* a frame that the ring has no room for yet */
    size_t held_size;
    bool ended;

    int sets;
    int64_t head, end; /* sets from the start: the first in the ring, and the first never seen */
    size_t head_used;
    uint8_t *ring;     /* by set and plane */
    uint32_t *lengths; /* of each there: 0 if it is missing */
    int64_t missing, late;
} vdif;

static void free_vdif(gpointer data)
{
    vdif *state = data;
    g_byte_array_unref(state->ahead);
    g_free(state->held);
    g_free(state->ring);
    g_free(state->lengths);
    g_free(state);
}

static uint32_t field(const uint8_t *header, size_t word, int shift, int bits)
{
    uint32_t value;
    memcpy(&value, header + 4 * word, sizeof(value));
    return value >> shift & ((1u << bits) - 1);
}

static frame parse_frame(const uint8_t *header)
{
    /* Epochs are half years from 2000, in which every fourth year is a leap year. */
    const int64_t years = field(header, 1, 25, 5), july = field(header, 1, 24, 1);
    const int64_t days = 10957 + 365 * years + (years + 3) / 4 + july * (181 + (years % 4 == 0));
    return (frame){
        .invalid = field(header, 0, 31, 1),
        .legacy = field(header, 0, 30, 1),
        .is_complex = field(header, 3, 31, 1),
        .bits = (int)field(header, 3, 26, 5) + 1,
        .channels = 1 << MIN(field(header, 2, 24, 5), 30),
        .thread = (int)field(header, 3, 16, 10),
        .number = (int)field(header, 1, 0, 24),
        .size = 8 * (size_t)field(header, 2, 0, 24),
        .second = 86400 * days + field(header, 0, 0, 30),
    };
}

static spate_status check_frame(const vdif *state, const frame *each, spate_error *error)
{
    const frame *first = &state->first;
    const char *changed = each->size != first->size               ? "frame length"
                          : each->bits != first->bits             ? "bits per sample"
                          : each->channels != first->channels     ? "number of channels"
                          : each->is_complex != first->is_complex ? "data type"
                                                                  : NULL;
    return changed ? SPATE_BAD_FILE(error, "the %s changes from one frame's header to another's",
                                    changed)
                   : SPATE_OK;
}

static spate_status next_bytes(spate_recording *self, vdif *state, spate_error *error)
{
    const size_t known = MIN(state->first.size, state->ahead->len - state->ahead_used);
    memcpy(state->held, state->ahead->data + state->ahead_used, known);
    state->ahead_used += known;
    SPATE_TRY(spate_recording_bytes(self, state->held + known, state->first.size - known,
                                    &state->held_size, error));
    state->held_size += known;
    if (state->held_size > 0 && state->held_size < state->first.size)
        spate_recording_warn(self, "its last frame is cut short");
    state->ended = state->held_size <= state->header_size;
    return SPATE_OK;
}

/* Stops with a frame in `held` that is past the ring, or at the end of the file. */
static spate_status fill_ring(spate_recording *self, vdif *state, int64_t *held_set,
                              spate_error *error)
{
    for (;; state->held_size = 0) {
        if (!state->held_size && !state->ended)
            SPATE_TRY(next_bytes(self, state, error));
        if (state->ended)
            return SPATE_OK;
        const frame each = parse_frame(state->held);
        if (each.invalid)
            continue;
        SPATE_TRY(check_frame(state, &each, error));
        if (!state->plane_of[each.thread])
            return SPATE_BAD_FILE(error, "the thread id %d first appears long after the others",
                                  each.thread);
        if (each.number >= state->per_second)
            return SPATE_BAD_FILE(error,
                                  "a frame number is %d, but the rate makes %lld frames a second",
                                  each.number, (long long)state->per_second);
        const int64_t set = *held_set =
            each.second * state->per_second + each.number - state->start;
        if (llabs(set - state->head) > LONGEST_GAP * state->per_second + state->sets)
            return SPATE_BAD_FILE(error, "the seconds field leaps by more than an hour");
        if (set >= state->head + state->sets)
            return SPATE_OK;
        state->late += set < state->head;
        if (set < state->head)
            continue;
        const size_t slot =
            (size_t)(set % state->sets * state->planes + state->plane_of[each.thread] - 1);
        state->lengths[slot] = (uint32_t)(state->held_size - state->header_size);
        memcpy(state->ring + slot * state->payload, state->held + state->header_size,
               state->lengths[slot]);
        state->end = MAX(state->end, set + 1);
    }
}

/* Appends the head set as far as its frames agree with `lost`. False if they do not. */
static bool take_head(vdif *state, uint8_t *memory, uint8_t *lost, spate_samples *samples)
{
    const size_t first = (size_t)(state->head % state->sets * state->planes);
    uint32_t *lengths = state->lengths + first;
    size_t end = state->payload, longest = 0;
    for (int plane = 0; plane < state->planes; plane++) {
        const bool absent = lengths[plane] <= state->head_used;
        if (samples->size && lost[plane] != absent)
            return false;
        lost[plane] = absent;
        end = absent ? end : MIN(end, lengths[plane]);
        longest = MAX(longest, lengths[plane]);
    }
    for (size_t plane = 0; plane < (size_t)state->planes; plane++)
        memcpy(memory + plane * samples->stride + samples->size,
               state->ring + (first + plane) * state->payload + state->head_used,
               end - state->head_used);
    samples->size += end - state->head_used;
    state->head_used = end;
    if (end == state->payload || (end == longest && state->head + 1 == state->end)) {
        for (int plane = 0; plane < state->planes; plane++)
            state->missing += lengths[plane] == 0;
        memset(lengths, 0, sizeof(*lengths) * (size_t)state->planes);
        state->head++;
        state->head_used = 0;
    }
    return true;
}

static spate_status read_sets(spate_recording *self, uint8_t *memory, spate_samples *samples,
                              spate_error *error)
{
    vdif *state = self->state;
    int64_t held_set = 0;
    SPATE_TRY(fill_ring(self, state, &held_set, error));
    if (state->head == state->end && !state->ended) {
        const int64_t gap = held_set - state->head - state->sets / 2;
        *samples = (spate_samples){NULL, (size_t)gap * state->payload};
        state->missing += gap * state->planes;
        state->end = state->head += gap;
        return SPATE_OK;
    }
    samples->stride = (size_t)(state->sets / 2) * state->payload;
    uint8_t *lost = memory + (size_t)state->planes * samples->stride;
    samples->lost = lost;
    for (const int64_t stop = MIN(state->head + state->sets / 2, state->end); state->head < stop;)
        if (!take_head(state, memory, lost, samples))
            break;
    if (samples->size == 0 && state->missing)
        spate_recording_warn(
            self, "%lld frames are missing or marked invalid, and %lld came too late to be used",
            (long long)state->missing, (long long)state->late);
    return SPATE_OK;
}

/* In the extended headers 1, 3 and 4: the bandwidth, in kHz or MHz. */
static double stated_rate(const uint8_t *header, const frame *each)
{
    const uint32_t version = each->legacy ? 0 : field(header, 4, 24, 8);
    if (version != 1 && version != 3 && version != 4)
        return 0;
    return field(header, 4, 0, 23) * (field(header, 4, 23, 1) ? 1e6 : 1e3) *
           (each->is_complex ? 1 : 2);
}

static spate_status read_ahead(spate_recording *self, vdif *state, size_t size, spate_error *error)
{
    const guint had = state->ahead->len;
    size_t count = 0;
    g_byte_array_set_size(state->ahead, (guint)size);
    SPATE_TRY(spate_recording_bytes(self, state->ahead->data + had, size - had, &count, error));
    g_byte_array_set_size(state->ahead, had + (guint)count);
    return SPATE_OK;
}

/* Finds the first valid frame, the threads and the rate. */
static spate_status survey(spate_recording *self, vdif *state, frame *earliest, spate_error *error)
{
    const size_t size = state->first.size;
    int64_t last_second = 0, most = 0;
    for (size_t at = 0; at + state->header_size <= state->ahead->len; at += size) {
        const frame each = parse_frame(state->ahead->data + at);
        if (each.invalid)
            continue;
        if (state->planes == 0) {
            state->first = *earliest = each;
            state->first.size = size;
            self->info.signal.rate = stated_rate(state->ahead->data + at, &each);
        }
        SPATE_TRY(check_frame(state, &each, error));
        state->planes += !state->plane_of[each.thread];
        state->plane_of[each.thread] = 1;
        if (each.second < earliest->second ||
            (each.second == earliest->second && each.number < earliest->number))
            *earliest = each;
        last_second = MAX(last_second, each.second);
        most = MAX(most, each.number);
    }
    for (int thread = 0, plane = 0; thread < THREAD_IDS; thread++)
        state->plane_of[thread] = state->plane_of[thread] ? ++plane : 0;
    state->per_second = last_second > earliest->second ? most + 1 : 0;
    return state->planes ? SPATE_OK
                         : SPATE_BAD_FILE(error, "its first frames are all marked invalid");
}

/* The levels give noise a deviation near 1, as Mark 5 software has them. */
static spate_status describe(spate_recording *self, vdif *state, spate_error *error)
{
    static const double levels[][2] = {[1] = {0.5, 2},
                                       [2] = {1.5, 2},
                                       [4] = {8, 1 / 2.95},
                                       [8] = {127.5, 1 / 35.5},
                                       [16] = {32768, 1}};
    const frame *first = &state->first;
    if (16 % first->bits != 0)
        return SPATE_BAD_FILE(error, "its bits per sample are %d, not 1, 2, 4, 8 or 16",
                              first->bits);
    spate_signal *signal = &self->info.signal;
    *signal = (spate_signal){signal->rate,
                             SPATE_ENCODING_UNSIGNED,
                             first->bits,
                             first->is_complex,
                             0,
                             first->channels,
                             state->planes,
                             levels[first->bits][0],
                             levels[first->bits][1],
                             3.316505};
    if (8 * (int64_t)state->payload % spate_instant_bits(signal) != 0)
        return SPATE_BAD_FILE(
            error, "its frame length, %zu, is not whole samples of its number of channels, %d",
            first->size, first->channels);
    const double instants = 8.0 * (double)state->payload / (double)spate_instant_bits(signal);
    if (signal->rate == 0)
        signal->rate = (double)state->per_second * instants;
    SPATE_TRY(spate_recording_need_rate(self, error));
    const double per_second = spate_recording_rate(self) / instants;
    state->per_second = (int64_t)fmin(fmax(round(per_second), 1), 1 << 24);
    self->info.format = "VDIF";
    return SPATE_OK;
}

spate_status spate_open_vdif(spate_recording *self, spate_error *error)
{
    vdif *state = self->state = g_new0(vdif, 1);
    state->ahead = g_byte_array_new();
    self->free_state = free_vdif;
    self->read = read_sets;
    SPATE_TRY(read_ahead(self, state, HEADER, error));
    if (state->ahead->len < HEADER)
        return SPATE_BAD_FILE(error, "it ends within its first header");
    state->first = parse_frame(state->ahead->data);
    state->header_size = state->first.legacy ? LEGACY_HEADER : HEADER;
    if (state->first.size <= state->header_size || state->first.size > SPATE_READ_SIZE)
        return SPATE_BAD_FILE(error, "its frame length is %zu, not from %zu to %d",
                              state->first.size, state->header_size + 8, SPATE_READ_SIZE);
    state->payload = state->first.size - state->header_size;

    frame earliest = {0};
    SPATE_TRY(read_ahead(self, state, (size_t)2 * SPATE_READ_SIZE, error));
    SPATE_TRY(survey(self, state, &earliest, error));
    SPATE_TRY(describe(self, state, error));
    state->start = earliest.second * state->per_second + earliest.number;
    self->info.tuning.start =
        SPATE_MJD_OF_1970 +
        ((double)earliest.second + earliest.number / (double)state->per_second) / 86400;

    const size_t set_size = (size_t)state->planes * state->payload;
    state->sets = (int)MAX(SPATE_READ_SIZE / set_size, MIN_SETS / 2) * 2;
    state->held = g_malloc(state->first.size);
    state->ring = g_malloc0_n((gsize)state->sets, set_size);
    state->lengths = g_new0(uint32_t, (gsize)state->sets * (gsize)state->planes);
    self->info.read_size = (size_t)(state->sets / 2) * set_size + (size_t)state->planes;
    return SPATE_OK;
}
