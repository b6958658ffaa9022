/* Blocks of 80-byte cards, each followed by samples by channel, time and polarisation. */
#include "signal/recording.h"

enum {
    CARD = 80,
    MAX_CARDS = 4096,
    DIRECT_IO_BLOCK = 512,
    MAX_BLOCK = 1 << 30,
};

typedef struct block {
    double size, coarse, polarisations, bits, overlap;
    double packet, packet_size, packets_per_block;
} block;

typedef struct guppi {
    block first, next;
    bool has_next;
    int64_t blocks; /* that have been given */
    double packet;  /* the last one's */
    double lost;    /* blocks before the next */
    uint8_t reordered[256];
} guppi;

/* `*keys` stays NULL at the end of the file. */
static spate_status read_cards(GHashTable **keys, spate_recording *self, spate_error *error)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    char card[DIRECT_IO_BLOCK] = {0};
    for (size_t cards = 1, count = 0; cards <= MAX_CARDS; cards++) {
        SPATE_TRY(spate_recording_bytes(self, card, CARD, &count, error));
        if (count < CARD) {
            if (count > 0 || cards > 1)
                spate_recording_warn(self, "its last header is cut short");
            return SPATE_OK;
        }
        if (g_str_has_prefix(card, "END ")) {
            double direct = 0;
            SPATE_TRY(spate_header_number(&direct, found, "DIRECTIO", -1e9, 1e9, true, error));
            *keys = g_steal_pointer(&found);
            return spate_recording_bytes(
                self, card, direct != 0 ? -(cards * CARD) % DIRECT_IO_BLOCK : 0, &count, error);
        }
        if (card[8] != '=')
            return SPATE_BAD_FILE(error, "card %zu of a header is neither KEY = value nor END",
                                  cards);
        char *value = g_strchug(card + 9);
        const bool quoted = *value == '\'';
        g_hash_table_insert(
            found, g_strstrip(g_strndup(card, 8)),
            g_strstrip(g_strndup(value + quoted, strcspn(value + quoted, quoted ? "'" : "/"))));
    }
    return SPATE_BAD_FILE(error, "a header has no END in its first %d cards", MAX_CARDS);
}

static double instant_bytes(const block *header)
{
    return header->polarisations * 2 * header->bits / 8;
}

static spate_status parse_block(block *header, GHashTable *keys, spate_error *error)
{
    *header = (block){NAN, NAN, NAN, 8, .packet = -1};
    SPATE_TRY(spate_header_number(&header->size, keys, "BLOCSIZE", 1, MAX_BLOCK, true, error));
    SPATE_TRY(spate_header_number(&header->coarse, keys, "OBSNCHAN", 1, 32768, true, error));
    SPATE_TRY(spate_header_number(&header->polarisations, keys, "NPOL", 1, 4, true, error));
    SPATE_TRY(spate_header_number(&header->bits, keys, "NBITS", 2, 16, true, error));
    SPATE_TRY(spate_header_number(&header->packet, keys, "PKTIDX", -1, 1e18, true, error));
    SPATE_TRY(
        spate_header_number(&header->packet_size, keys, "PKTSIZE", 0, MAX_BLOCK, true, error));
    SPATE_TRY(
        spate_header_number(&header->packets_per_block, keys, "PIPERBLK", 0, 1e18, true, error));
    header->polarisations = fmin(header->polarisations, 2);
    if (fmod(16, header->bits) != 0)
        return SPATE_BAD_FILE(error, "NBITS is %g, not 2, 4, 8 or 16", header->bits);
    if (fmod(header->size, header->coarse * ceil(instant_bytes(header))) != 0)
        return SPATE_BAD_FILE(error, "BLOCSIZE is %.0f, which is not whole samples of OBSNCHAN, %g",
                              header->size, header->coarse);
    return spate_header_number(&header->overlap, keys, "OVERLAP", 0,
                               header->size / header->coarse / instant_bytes(header) - 1, true,
                               error);
}

/* Without PIPERBLK, a block's worth of packets is what PKTSIZE implies, or else the first step. */
static void count_lost(spate_recording *self, guppi *state)
{
    block *first = &state->first;
    const double step = state->next.packet - state->packet;
    if (step < 0 || (step == 0 && first->packets_per_block > 0))
        spate_recording_warn(self,
                             "PKTIDX repeats or goes back; blocks are used in the file's order");
    if (step <= 0)
        return;
    state->packet = state->next.packet;
    const double implied =
        (first->size - first->overlap * first->coarse * instant_bytes(first)) / first->packet_size;
    if (first->packets_per_block == 0)
        first->packets_per_block = fmod(step, implied) == 0 ? implied : step;
    state->lost = fmax(round(step / first->packets_per_block) - 1, 0);
}

static spate_status read_next_header(spate_recording *self, guppi *state, spate_error *error)
{
    g_autoptr(GHashTable) keys = NULL;
    SPATE_TRY(read_cards(&keys, self, error));
    state->has_next = keys != NULL;
    if (!keys)
        return SPATE_OK;
    SPATE_TRY(parse_block(&state->next, keys, error));
    const block *a = &state->first, *b = &state->next;
    if (a->size != b->size || a->coarse != b->coarse || a->polarisations != b->polarisations ||
        a->bits != b->bits || a->overlap != b->overlap)
        return SPATE_BAD_FILE(error,
                              "BLOCSIZE, OBSNCHAN, NPOL, NBITS or OVERLAP changes in block %lld",
                              (long long)state->blocks);
    count_lost(self, state);
    if (state->lost * a->size / a->coarse / instant_bytes(a) > 86400 * self->info.signal.rate ||
        state->lost > 1e7)
        return SPATE_BAD_FILE(error, "PKTIDX leaps by %.0f blocks at block %lld", state->lost,
                              (long long)state->blocks);
    return SPATE_OK;
}

static spate_status read_block(spate_recording *self, uint8_t *memory, spate_samples *samples,
                               spate_error *error)
{
    guppi *state = self->state;
    const size_t size = (size_t)state->first.size, planes = (size_t)state->first.coarse,
                 stride = size / planes;
    const size_t repeated =
        state->blocks ? (size_t)(state->first.overlap * instant_bytes(&state->first)) : 0;
    if (state->lost > 0) {
        *samples = (spate_samples){NULL, (size_t)state->lost * (stride - repeated)};
        state->lost = 0;
        return SPATE_OK;
    }
    if (!state->has_next)
        return SPATE_OK;
    size_t count = 0;
    SPATE_TRY(spate_recording_bytes(self, memory, size, &count, error));
    for (size_t i = 0; i < (state->first.bits < 8 ? count : 0); i++)
        memory[i] = state->reordered[memory[i]];
    const size_t length = MIN(count, stride);
    *samples = (spate_samples){memory + repeated, length - MIN(repeated, length), stride};
    state->blocks++;
    if (count == size)
        return read_next_header(self, state, error);

    spate_recording_warn(self,
                         count ? "its last block is cut short" : "its last block has no samples");
    for (size_t plane = 0; plane < planes; plane++)
        memory[size + plane] = plane * stride + length > count;
    samples->lost = memory + size;
    state->has_next = false;
    return SPATE_OK;
}

/* Here small numbers fill a byte from the top, and two bits count down from the highest level. */
static void plan_reordering(guppi *state, int bits)
{
    for (int byte = 0; bits < 8 && byte < 256; byte++)
        for (int shift = 0; shift < 8; shift += bits)
            state->reordered[byte] |=
                (uint8_t)((((bits == 2 ? 255 - byte : byte) >> shift) & ((1 << bits) - 1))
                          << (8 - bits - shift));
}

/* The STT cards give the start of the scan, which may lie in an earlier file. */
static double instants_before(const block *first, double first_packet)
{
    const double packets = fmax(first->packet - first_packet, 0),
                 instant = first->coarse * instant_bytes(first);
    return first->packets_per_block > 0
               ? packets / first->packets_per_block * (first->size / instant - first->overlap)
               : packets * first->packet_size / instant;
}

static spate_status describe(spate_recording *self, const block *first, GHashTable *keys,
                             spate_error *error)
{
    double period = 0, middle = 0, width = 0, day = 0, second = 0, fraction = 0;
    SPATE_TRY(spate_header_number(&period, keys, "TBIN", 1e-15, 1e6, false, error));
    SPATE_TRY(spate_header_number(&middle, keys, "OBSFREQ", -1e9, 1e9, false, error));
    SPATE_TRY(spate_header_number(&width, keys, "OBSBW", -1e9, 1e9, false, error));
    SPATE_TRY(spate_header_number(&day, keys, "STT_IMJD", 0, 1e6, false, error));
    SPATE_TRY(spate_header_number(&second, keys, "STT_SMJD", 0, 1e6, false, error));
    SPATE_TRY(spate_header_number(&fraction, keys, "STT_OFFS", -1e6, 1e6, false, error));
    double first_packet = 0;
    SPATE_TRY(spate_header_number(&first_packet, keys, "PKTSTART", 0, 1e18, true, error));
    if (day > 0)
        second += instants_before(first, first_packet) * period;
    const char *packing = g_hash_table_lookup(keys, "PKTFMT"),
               *source = g_hash_table_lookup(keys, "SRC_NAME");
    if (first->coarse > 1 && g_strcmp0(packing, "SIMPLE") == 0)
        return SPATE_BAD_FILE(error, "PKTFMT is SIMPLE, whose order of samples is not read");

    const double step = 1e6 * width / first->coarse;
    const int polarisations = (int)first->polarisations;
    self->info.format = "GUPPI RAW";
    self->info.read_size = (size_t)(first->size + first->coarse);
    self->info.signal = (spate_signal){period > 0 ? 1 / period : fabs(step),
                                       SPATE_ENCODING_SIGNED,
                                       (int)first->bits,
                                       1,
                                       0,
                                       polarisations,
                                       (int)first->coarse};
    if (first->bits == 2)
        self->info.signal =
            (spate_signal){self->info.signal.rate, SPATE_ENCODING_UNSIGNED, 2,   1, 0,
                           polarisations,          (int)first->coarse,      1.5, 2, 3.335875};
    self->info.tuning =
        (spate_tuning){1e6 * (middle - width / 2) + step / 2, first->coarse > 1 ? step : 0,
                       polarisations, width < 0, day + (second + fraction) / 86400};
    g_strlcpy(self->info.tuning.source, source ? source : "", sizeof(self->info.tuning.source));
    return SPATE_OK;
}

spate_status spate_open_guppi(spate_recording *self, spate_error *error)
{
    g_autoptr(GHashTable) keys = NULL;
    SPATE_TRY(read_cards(&keys, self, error));
    if (!keys)
        return SPATE_BAD_FILE(error, "it ends before its first header's END");
    guppi *state = self->state = g_new0(guppi, 1);
    self->free_state = g_free;
    self->read = read_block;
    SPATE_TRY(parse_block(&state->first, keys, error));
    state->has_next = true;
    state->packet = state->first.packet;
    plan_reordering(state, (int)state->first.bits);
    return describe(self, &state->first, keys, error);
}
