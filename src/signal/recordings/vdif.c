/* Frames of several threads, which may come out of order. A set is every thread's frame for one
 * time; sets wait in a ring until frames from well after them arrive. */
#include "signal/recordings/recording.h"
#include "signal/recordings/vdif_frame.h"

enum {
    MIN_SETS = 8,
    LONGEST_GAP = 3600, /* seconds */
    /* Every thread must appear within this many bytes. To count the rate, a second must also end
     * within them. */
    SCANNED_BYTES = 2 * SPATE_READ_SIZE,
    UNSEEN = -2,
    UNWANTED = -1,
};

typedef spate_vdif_frame frame;

typedef struct vdif {
    frame first;
    size_t header_size;
    GArray *threads;                  /* the first frame of each that is read */
    int index_of[SPATE_VDIF_THREADS]; /* in `threads` */
    /* A thread is one plane. If its frames may be partly valid, it has a plane for each bit of
     * their mask. */
    int shares, planes;
    size_t payload;            /* of a plane */
    int64_t per_second, start; /* frames */

    uint8_t *held; /* a frame that the ring has no room for yet */
    size_t held_size;
    bool ended;

    int sets;
    int64_t head, end; /* sets from the start: the first in the ring, and the first never seen */
    size_t head_used;
    uint8_t *ring;     /* by set and plane */
    uint32_t *lengths; /* of each frame in the ring; 0 if it is missing */
    int64_t missing, invalid, late;
} vdif;

static void free_vdif(gpointer data)
{
    vdif *state = data;
    g_array_unref(state->threads);
    g_free(state->held);
    g_free(state->ring);
    g_free(state->lengths);
    g_free(state);
}

static int64_t set_of(const vdif *state, const frame *each)
{
    return each->second * state->per_second + each->number - state->start;
}

static bool is_partly_valid(const frame *each)
{
    return each->mask != UINT64_MAX >> (64 - each->mask_length);
}

static spate_status hold_next(spate_recording *self, vdif *state, spate_error *error)
{
    SPATE_TRY(
        spate_input_read(&self->input, state->held, state->first.size, &state->held_size, error));
    if (state->held_size > 0 && state->held_size < state->first.size)
        spate_recording_warn(self, "its last frame is cut short");
    state->ended = state->held_size <= state->header_size;
    return SPATE_OK;
}

/* Takes `bits` of every `step`, from bit `first` on. */
static void copy_share(uint8_t *to, size_t size, const uint8_t *from, size_t first, size_t bits,
                       size_t step)
{
    if (bits >= 8) {
        for (size_t at = 0; at < size; at += bits / 8, first += step)
            memcpy(to + at, from + first / 8, bits / 8);
        return;
    }
    for (size_t at = 0; at < size; at++) {
        unsigned byte = 0;
        for (size_t shift = 0; shift < 8; shift += bits, first += step)
            byte |= (from[first / 8] >> first % 8 & ((1u << bits) - 1)) << shift;
        to[at] = (uint8_t)byte;
    }
}

static void store_held(const spate_signal *signal, vdif *state, const frame *each, int64_t set)
{
    const size_t shares = (size_t)state->shares, bits = (size_t)spate_instant_bits(signal),
                 size = state->held_size - state->header_size;
    const uint8_t *from = state->held + state->header_size;
    size_t slot = (size_t)(set % state->sets * state->planes) +
                  (size_t)state->index_of[each->thread] * shares;
    state->end = MAX(state->end, set + 1);
    if (shares == 1) {
        state->lengths[slot] = (uint32_t)size;
        memcpy(state->ring + slot * state->payload, from, size);
        return;
    }
    for (size_t share = 0; share < shares; share++, slot++) {
        state->lengths[slot] =
            each->mask >> share & 1 ? (uint32_t)(8 * size / (bits * shares) * bits / 8) : 0;
        copy_share(state->ring + slot * state->payload, state->lengths[slot], from, share * bits,
                   bits, bits * shares);
    }
}

static spate_status check_frame(const vdif *state, const frame *each, spate_error *error)
{
    const int index = state->index_of[each->thread];
    SPATE_TRY(spate_vdif_check(
        index >= 0 ? &g_array_index(state->threads, frame, index) : &state->first, each, error));
    if (index == UNSEEN)
        return SPATE_BAD_FILE(error, "the thread id %d first appears long after the others",
                              each->thread);
    if (each->number >= state->per_second)
        return SPATE_BAD_FILE(error,
                              "a frame number is %d, but the rate makes %lld frames a second",
                              each->number, (long long)state->per_second);
    if (llabs(set_of(state, each) - state->head) > LONGEST_GAP * state->per_second + state->sets)
        return SPATE_BAD_FILE(error, "the seconds field leaps by more than an hour");
    return SPATE_OK;
}

/* Stops with a frame in `held` that is past the ring, or at the end of the file. */
static spate_status fill_ring(spate_recording *self, vdif *state, int64_t *held_set,
                              spate_error *error)
{
    for (;; state->held_size = 0) {
        if (!state->held_size && !state->ended)
            SPATE_TRY(hold_next(self, state, error));
        if (state->ended)
            return SPATE_OK;
        const frame each = spate_vdif_parse(state->held, state->held_size);
        if (each.invalid || (state->shares == 1 && is_partly_valid(&each))) {
            state->invalid++;
            continue;
        }
        if (state->index_of[each.thread] == UNWANTED)
            continue;
        SPATE_TRY(check_frame(state, &each, error));
        const int64_t set = *held_set = set_of(state, &each);
        if (set >= state->head + state->sets)
            return SPATE_OK;
        if (set < state->head)
            state->late++;
        else
            store_held(&self->info.signal, state, &each, set);
    }
}

/* Appends the oldest set for as long as its lost planes match `lost`. Returns false at a mismatch.
 */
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
    /* Invalid frames at either end leave no hole. */
    const int64_t missing =
        MAX((state->missing + state->shares - 1) / state->shares, state->invalid);
    if (samples->size == 0 && (missing || state->late))
        spate_recording_warn(
            self, "%lld frames are missing or marked invalid, and %lld came too late to be used",
            (long long)missing, (long long)state->late);
    return SPATE_OK;
}

/* What the first frames show. */
typedef struct first_frames {
    frame earliest;
    int64_t last_second;
    int highest; /* of the frame numbers */
    /* Whether the highest number was followed by a lower one, and whether by an invalid frame. If
     * only the latter, the invalid frame may have been the last of its second. */
    bool highest_wraps, highest_precedes_loss;
    bool has_partly_valid;
} first_frames;

static spate_status scan_frames(vdif *state, first_frames *seen, const uint8_t *bytes, size_t count,
                                spate_error *error)
{
    const size_t size = state->first.size;
    int previous = -1;
    for (size_t at = 0; at + state->header_size <= count; at += size) {
        const frame each = spate_vdif_parse(bytes + at, MIN(size, count - at));
        if (each.invalid) {
            seen->highest_precedes_loss |= previous == seen->highest;
            previous = -1;
            continue;
        }
        if (state->threads->len == 0) {
            seen->earliest = each;
            const bool legacy = state->first.legacy;
            state->first = each;
            state->first.size = size;
            state->first.legacy = legacy;
        }
        SPATE_TRY(spate_vdif_check(&state->first, &each, error));
        if (state->index_of[each.thread] == UNSEEN)
            g_array_append_val(state->threads, each);
        state->index_of[each.thread] = UNWANTED;
        if (each.second < seen->earliest.second ||
            (each.second == seen->earliest.second && each.number < seen->earliest.number))
            seen->earliest = each;
        seen->last_second = MAX(seen->last_second, each.second);
        seen->highest_wraps |= previous == seen->highest && each.number < previous;
        if (each.number > seen->highest) {
            seen->highest = each.number;
            seen->highest_wraps = seen->highest_precedes_loss = false;
        }
        seen->has_partly_valid |= is_partly_valid(&each);
        previous = each.number;
    }
    return state->threads->len ? SPATE_OK
                               : SPATE_BAD_FILE(error, "its first frames are all marked invalid");
}

/* The levels give noise a deviation near 1, as Mark 5 software has them. */
static spate_status describe_signal(spate_signal *signal, vdif *state, const first_frames *seen,
                                    spate_error *error)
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
    if (first->version == SPATE_VDIF_MARK5B)
        return SPATE_BAD_FILE(error, "its frames hold Mark 5B, whose samples are not read");
    const size_t payload = first->size - state->header_size;
    const bool splits = seen->has_partly_valid && first->channels % first->mask_length == 0 &&
                        payload % (size_t)first->mask_length == 0;
    state->shares = splits ? first->mask_length : 1;
    state->planes = (int)state->threads->len * state->shares;
    state->payload = payload / (size_t)state->shares;
    *signal = (spate_signal){0,
                             SPATE_ENCODING_UNSIGNED,
                             first->bits,
                             first->is_complex,
                             0,
                             first->channels / state->shares,
                             state->planes,
                             levels[first->bits][0],
                             levels[first->bits][1],
                             3.316505};
    if (8 * (int64_t)state->payload % spate_instant_bits(signal) != 0)
        return SPATE_BAD_FILE(
            error, "its frame length, %zu, is not whole samples of its number of channels, %d",
            first->size, first->channels);
    return SPATE_OK;
}

/* Whether its only factors are 2, 3 and 5, as with the frame rates that recorders have. */
static bool is_round(int number)
{
    for (int factor = 2; factor <= 5; factor++)
        while (number % factor == 0)
            number /= factor;
    return number == 1;
}

/* Gives 0 if no second ends, or if its last frame may have been lost. */
static int count_frames_per_second(const first_frames *seen)
{
    const int64_t ends = seen->last_second - seen->earliest.second;
    const int count = seen->highest + 1;
    const bool is_doubtful = (seen->highest_precedes_loss && !seen->highest_wraps) ||
                             (ends == 1 && !is_round(count) && is_round(count + 1));
    return ends > 0 && !is_doubtful ? count : 0;
}

static spate_status settle_rate(spate_recording *self, vdif *state, const first_frames *seen,
                                spate_error *error)
{
    spate_signal *signal = &self->info.signal;
    const double instants = 8.0 * (double)state->payload / (double)spate_instant_bits(signal);
    const double counted = count_frames_per_second(seen) * instants;
    /* Some writers of version 1 give the rate of real samples, rather than their bandwidth. */
    const bool is_halved = state->first.version == 1 && 2 * counted == state->first.rate;
    signal->rate = state->first.rate > 0 && !is_halved ? state->first.rate : counted;
    SPATE_TRY(spate_recording_need_rate(self, error));
    const double per_second = spate_recording_rate(self) / instants;
    state->per_second = (int64_t)fmin(fmax(round(per_second), 1), 1 << 24);
    state->start = seen->earliest.second * state->per_second + seen->earliest.number;
    self->info.tuning.start = spate_vdif_mjd(&seen->earliest, (double)state->per_second);
    return SPATE_OK;
}

/* Finds a file's length, gaps included, from its last frames. */
static spate_status measure(spate_recording *self, vdif *state, spate_error *error)
{
    spate_input *input = &self->input;
    const int64_t start = input->position, size = (int64_t)state->first.size,
                  frames = (input->size - start) / size;
    for (int64_t i = frames - 1; i >= MAX(frames - 16, 0); i--) {
        SPATE_TRY(spate_input_seek(input, start + i * size, error));
        SPATE_TRY(spate_input_read(input, state->held, (size_t)size, &(size_t){0}, error));
        const frame each = spate_vdif_parse(state->held, (size_t)size);
        if (!each.invalid)
            self->length =
                fmax(self->length, (double)(set_of(state, &each) + 1) * (double)state->payload);
    }
    return spate_input_seek(input, start, error);
}

/* The first header that was written gives the length of every frame. */
static spate_status find_first(spate_input *input, vdif *state, spate_error *error)
{
    const uint8_t *bytes = NULL;
    size_t count = 0, at = 0;
    SPATE_TRY(spate_input_peek(input, SCANNED_BYTES, &bytes, &count, error));
    while (at + 8 <= count && spate_vdif_is_fill(bytes + at))
        at += 8;
    if (count < at + SPATE_VDIF_HEADER)
        return SPATE_BAD_FILE(error, "it ends within its first header");
    state->first = spate_vdif_parse(bytes + at, SPATE_VDIF_HEADER);
    state->header_size = state->first.legacy ? SPATE_VDIF_LEGACY_HEADER : SPATE_VDIF_HEADER;
    if (state->first.size <= state->header_size || state->first.size > SPATE_READ_SIZE)
        return SPATE_BAD_FILE(error, "its frame length is %zu, not from %zu to %d",
                              state->first.size, state->header_size + 8, SPATE_READ_SIZE);
    return spate_input_skip(input, (int64_t)(at % state->first.size), error);
}

spate_status spate_open_vdif(spate_recording *self, spate_error *error)
{
    vdif *state = self->state = g_new0(vdif, 1);
    state->threads = g_array_new(FALSE, FALSE, sizeof(frame));
    for (int thread = 0; thread < SPATE_VDIF_THREADS; thread++)
        state->index_of[thread] = UNSEEN;
    self->free_state = free_vdif;
    self->read = read_sets;
    self->info.format = "VDIF";

    SPATE_TRY(find_first(&self->input, state, error));
    const uint8_t *bytes = NULL;
    size_t count = 0;
    first_frames seen = {0};
    SPATE_TRY(spate_input_peek(&self->input, SCANNED_BYTES, &bytes, &count, error));
    SPATE_TRY(scan_frames(state, &seen, bytes, count, error));
    SPATE_TRY(spate_vdif_order_threads(state->threads, &self->info.tuning, &self->params, error));
    for (guint i = 0; i < state->threads->len; i++)
        state->index_of[g_array_index(state->threads, frame, i).thread] = (int)i;
    SPATE_TRY(describe_signal(&self->info.signal, state, &seen, error));
    SPATE_TRY(settle_rate(self, state, &seen, error));

    const size_t set_size = (size_t)state->planes * state->payload;
    state->sets = (int)MAX(SPATE_READ_SIZE / set_size, MIN_SETS / 2) * 2;
    state->held = g_malloc(state->first.size);
    state->ring = g_malloc0_n((gsize)state->sets, set_size);
    state->lengths = g_new0(uint32_t, (gsize)state->sets * (gsize)state->planes);
    self->info.read_size = (size_t)(state->sets / 2) * set_size + (size_t)state->planes;
    return self->input.is_pipe ? SPATE_OK : measure(self, state, error);
}
