/* Blocks of 80-byte cards, each followed by samples by channel, time and polarisation. */
#include "signal/recordings/recording.h"

enum {
    CARD = 80,
    MAX_CARDS = 4096,
    DIRECT_IO_BLOCK = 512,
    MAX_BLOCK = 1 << 30,
};

/* What every block must share. */
typedef struct layout {
    double size, coarse, antennas, polarisations, parts, bits, overlap, is_float;
    double period, middle, width;
} layout;

typedef struct block {
    layout layout;
    double packet;      /* or -1 */
    double day, second; /* of the scan's start */
    double dropped;
} block;

typedef struct guppi {
    block first;
    double packets_per_block;   /* or 0 until it is known */
    double implied_packets;     /* by PKTSIZE, or 0 */
    bool has_next, has_dropped; /* has_dropped is about the next block */
    int64_t blocks;             /* read so far */
    int64_t dropped_blocks;     /* those that were reported as lost */
    double packet;              /* the last block's PKTIDX */
    double lost;                /* blocks missing before the next */
    uint8_t reordered[256];
} guppi;

bool spate_is_guppi(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = size ? g_strndup((const char *)bytes, size) : NULL;
    return text && g_regex_match_simple("^[A-Z][A-Z0-9_ ]{7}=[ -~]{71}", text, G_REGEX_RAW, 0);
}

/* `*keys` stays NULL at the end of the file. */
static spate_status read_cards(GHashTable **keys, spate_recording *self, spate_error *error)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    char card[CARD + 1] = {0};
    for (size_t cards = 1, count = 0; cards <= MAX_CARDS; cards++) {
        SPATE_TRY(spate_input_read(&self->input, card, CARD, &count, error));
        if (count < CARD) {
            if (count > 0 || cards > 1)
                spate_recording_warn(self, "its last header is cut short");
            return SPATE_OK;
        }
        if (g_str_has_prefix(card, "END ")) {
            double direct = 0;
            SPATE_TRY(spate_header_number(&direct, found, "DIRECTIO", -1e9, 1e9, true, error));
            *keys = g_steal_pointer(&found);
            return spate_input_skip(&self->input,
                                    direct != 0 ? (int64_t)(-(cards * CARD) % DIRECT_IO_BLOCK) : 0,
                                    error);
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

static double instant_bytes(const layout *shape)
{
    return shape->polarisations * shape->parts * shape->bits / 8;
}

/* The instants in a block, without its overlap. */
static double block_instants(const layout *shape)
{
    return shape->size / shape->coarse / instant_bytes(shape) - shape->overlap;
}

static spate_status parse_band(layout *shape, GHashTable *keys, spate_error *error)
{
    double step = 0;
    SPATE_TRY(spate_header_number(&shape->coarse, keys, "OBSNCHAN", 1, 65536, true, error));
    SPATE_TRY(spate_header_number(&shape->antennas, keys, "NANTS", 1, 65536, true, error));
    SPATE_TRY(spate_header_number(&shape->period, keys, "TBIN", 1e-15, 1e6, false, error));
    SPATE_TRY(spate_header_number(&shape->middle, keys, "OBSFREQ", -1e9, 1e9, false, error));
    SPATE_TRY(spate_header_number(&shape->width, keys, "OBSBW", -1e9, 1e9, false, error));
    if (fmod(shape->coarse, shape->antennas) != 0)
        return SPATE_BAD_FILE(error, "OBSNCHAN is %g, which is not a multiple of NANTS, %g",
                              shape->coarse, shape->antennas);
    if (shape->width == 0) {
        SPATE_TRY(spate_header_number(&step, keys, "CHAN_BW", -1e9, 1e9, false, error));
        step = step == 0 && shape->period > 0 ? 1e-6 / shape->period : step;
        shape->width = step * shape->coarse / shape->antennas;
    }
    /* A band that was not split into channels may be real, at twice the rate of its width. */
    const bool is_real = shape->coarse == shape->antennas &&
                         fabs(2e6 * fabs(shape->width) * shape->period - 1) < 1e-3;
    shape->parts = is_real ? 1 : 2;
    return SPATE_OK;
}

/* `shape` starts with the values for cards that are missing. */
static spate_status parse_layout(layout *shape, GHashTable *keys, spate_error *error)
{
    SPATE_TRY(parse_band(shape, keys, error));
    SPATE_TRY(spate_header_number(&shape->size, keys, "BLOCSIZE", 1, MAX_BLOCK, true, error));
    SPATE_TRY(spate_header_number(&shape->polarisations, keys, "NPOL", 1, 4, true, error));
    SPATE_TRY(spate_header_number(&shape->bits, keys, "NBITS", 2, 32, true, error));
    if (shape->polarisations == 3)
        return SPATE_BAD_FILE(error, "NPOL is 3, not 1, 2 or 4");
    shape->polarisations = fmin(shape->polarisations, 2);

    const char *type = spate_header_text(keys, "DATATYPE"),
               *packing = spate_header_text(keys, "PKTFMT");
    if (type && !g_str_equal(type, "INTEGER") && !g_str_equal(type, "FLOAT"))
        return SPATE_BAD_FILE(error, "DATATYPE is '%.40s', not INTEGER or FLOAT", type);
    if (type)
        shape->is_float = g_str_equal(type, "FLOAT");
    if (shape->is_float ? shape->bits != 32 : fmod(16, shape->bits) != 0)
        return SPATE_BAD_FILE(error, "NBITS is %g, not %s", shape->bits,
                              shape->is_float ? "32 for a DATATYPE of FLOAT" : "2, 4, 8 or 16");
    if (g_strcmp0(packing, "VDIF") == 0 || (shape->coarse > 1 && g_strcmp0(packing, "SIMPLE") == 0))
        return SPATE_BAD_FILE(error, "PKTFMT is %s, whose layout of samples is not read", packing);
    if (fmod(shape->size, shape->coarse * ceil(instant_bytes(shape))) != 0)
        return SPATE_BAD_FILE(error, "BLOCSIZE is %.0f, which is not whole samples of OBSNCHAN, %g",
                              shape->size, shape->coarse);
    SPATE_TRY(spate_header_number(&shape->overlap, keys, "OVERLAP", 0,
                                  shape->size / shape->coarse / instant_bytes(shape) - 1, true,
                                  error));
    if (fmod(shape->overlap * instant_bytes(shape), 1) != 0)
        return SPATE_BAD_FILE(error, "OVERLAP is %g, which is not whole bytes", shape->overlap);
    return SPATE_OK;
}

static spate_status parse_block(block *header, GHashTable *keys, spate_error *error)
{
    header->dropped = 0;
    SPATE_TRY(parse_layout(&header->layout, keys, error));
    SPATE_TRY(spate_header_number(&header->packet, keys, "PKTIDX", -1, 1e18, true, error));
    SPATE_TRY(spate_header_number(&header->day, keys, "STT_IMJD", 0, 1e6, false, error));
    SPATE_TRY(spate_header_number(&header->second, keys, "STT_SMJD", 0, 1e6, false, error));
    return spate_header_number(&header->dropped, keys, "NDROP", -1e18, 1e18, false, error);
}

/* `*found` stays false at the end of the file. */
static spate_status read_later_header(spate_recording *self, block *next, bool *found,
                                      spate_error *error)
{
    const block *first = &((const guppi *)self->state)->first;
    g_autoptr(GHashTable) keys = NULL;
    SPATE_TRY(read_cards(&keys, self, error));
    if (!(*found = keys != NULL))
        return SPATE_OK;
    *next = *first;
    SPATE_TRY(parse_block(next, keys, error));
    const layout *a = &first->layout, *b = &next->layout;
    if (a->size != b->size || a->coarse != b->coarse || a->antennas != b->antennas ||
        a->polarisations != b->polarisations || a->bits != b->bits || a->overlap != b->overlap)
        return SPATE_BAD_FILE(
            error, "BLOCSIZE, OBSNCHAN, NANTS, NPOL, NBITS or OVERLAP changes in a later block");
    if (a->period != b->period || a->middle != b->middle || a->width != b->width)
        return SPATE_BAD_FILE(error, "OBSFREQ, OBSBW or TBIN changes in a later block");
    return SPATE_OK;
}

/* Without PIPERBLK, PKTIDX counts instants, or packets of PKTSIZE. If neither fits, the smallest
 * step seen is taken as one block. */
static void settle_packets(guppi *state, double step)
{
    const double implied = state->implied_packets;
    if (state->packets_per_block == 0 && step > 0)
        state->packets_per_block =
            step != block_instants(&state->first.layout) && fmod(step, implied) == 0 ? implied
                                                                                     : step;
}

/* Skips blocks whose time has passed, as DSPSR does. A constant PKTIDX is ignored. */
static spate_status find_next_block(spate_recording *self, guppi *state, spate_error *error)
{
    const layout *shape = &state->first.layout;
    block next;
    double step = 0;
    for (;;) {
        SPATE_TRY(read_later_header(self, &next, &state->has_next, error));
        if (!state->has_next)
            return SPATE_OK;
        state->has_dropped = next.dropped > 0;
        step = next.packet - state->packet;
        if (step <= 0 && (next.day != state->first.day || next.second != state->first.second))
            return SPATE_BAD_FILE(error, "STT_SMJD starts another scan after block %lld",
                                  (long long)state->blocks - 1);
        if (next.packet < 0 || (step == 0 && state->packets_per_block == 0))
            return SPATE_OK;
        if (step > 0)
            break;
        spate_recording_warn(self, "blocks whose PKTIDX repeats or goes back are left out");
        SPATE_TRY(spate_input_skip(&self->input, (int64_t)shape->size, error));
    }
    settle_packets(state, step);
    state->packet = next.packet;
    state->lost = step / state->packets_per_block - 1;
    if (state->lost != floor(state->lost) || state->lost > 1e7 ||
        state->lost * block_instants(shape) > 86400 * self->info.signal.rate)
        return SPATE_BAD_FILE(error, "PKTIDX leaps by %.10g blocks at block %lld", state->lost + 1,
                              (long long)state->blocks);
    return SPATE_OK;
}

/* Looks through a file's headers for the least step of PKTIDX, and for its length with gaps. */
static spate_status scan_blocks(spate_recording *self, guppi *state, spate_error *error)
{
    const layout *shape = &state->first.layout;
    const int64_t start = self->input.position;
    double least = INFINITY, last = state->packet;
    for (bool found = true; found;) {
        block next = state->first;
        SPATE_TRY(spate_input_skip(&self->input, (int64_t)shape->size, error));
        SPATE_TRY(read_later_header(self, &next, &found, error));
        least = next.packet > last ? fmin(least, next.packet - last) : least;
        last = fmax(last, next.packet);
    }
    if (isfinite(least)) {
        settle_packets(state, least);
        self->length = ((last - state->packet) / state->packets_per_block + 1) *
                       block_instants(shape) * instant_bytes(shape);
    }
    return spate_input_seek(&self->input, start, error);
}

/* The file is ordered by antenna and then channel. Planes are ordered by channel and then antenna,
 * so that those of one coarse channel are adjacent. */
static size_t plane_of(const layout *shape, size_t index)
{
    const size_t antennas = (size_t)shape->antennas, coarse = (size_t)shape->coarse / antennas;
    return index % coarse * antennas + index / coarse;
}

static spate_status read_planes(spate_recording *self, const layout *shape, uint8_t *memory,
                                size_t *total, spate_error *error)
{
    if (shape->antennas == 1)
        return spate_input_read(&self->input, memory, (size_t)shape->size, total, error);
    const size_t stride = (size_t)(shape->size / shape->coarse);
    for (size_t i = 0, count = stride; i < (size_t)shape->coarse && count == stride; i++) {
        SPATE_TRY(spate_input_read(&self->input, memory + plane_of(shape, i) * stride, stride,
                                   &count, error));
        *total += count;
    }
    return SPATE_OK;
}

static spate_status read_block(spate_recording *self, uint8_t *memory, spate_samples *samples,
                               spate_error *error)
{
    guppi *state = self->state;
    const layout *shape = &state->first.layout;
    const size_t size = (size_t)shape->size, planes = (size_t)shape->coarse, stride = size / planes;
    const size_t repeated = state->blocks ? (size_t)(shape->overlap * instant_bytes(shape)) : 0;
    if (state->lost > 0) {
        *samples = (spate_samples){NULL, (size_t)state->lost * (stride - repeated)};
        state->lost = 0;
        return SPATE_OK;
    }
    if (!state->has_next && state->dropped_blocks == state->blocks)
        return SPATE_BAD_FILE(error, "by NDROP, every block lost packets, and none says which");
    if (!state->has_next)
        return SPATE_OK;
    size_t count = 0;
    SPATE_TRY(read_planes(self, shape, memory, &count, error));
    const size_t packed = shape->bits >= 8 ? 0 : shape->antennas == 1 ? count : size;
    for (size_t i = 0; i < packed; i++)
        memory[i] = state->reordered[memory[i]];
    const size_t length = MIN(count, stride);
    *samples = (spate_samples){memory + repeated, length - MIN(repeated, length), stride};
    /* No card says which packets were dropped, and zeros or stale samples fill their place. */
    if (state->has_dropped) {
        spate_recording_warn(self, "blocks that lost packets, by NDROP, are left out");
        samples->data = NULL;
        state->dropped_blocks++;
    }
    state->blocks++;
    if (count == size)
        return find_next_block(self, state, error);

    spate_recording_warn(self,
                         count ? "its last block is cut short" : "its last block has no samples");
    for (size_t i = 0; i < planes; i++)
        memory[size + plane_of(shape, i)] = i * stride + length > count;
    samples->lost = memory + size;
    state->has_next = false;
    return SPATE_OK;
}

/* In GUPPI, numbers of under 8 bits fill a byte from the top, and 2-bit codes count down from the
 * highest level. */
static void make_reordering(guppi *state, int bits)
{
    for (int byte = 0; bits < 8 && byte < 256; byte++)
        for (int shift = 0; shift < 8; shift += bits)
            state->reordered[byte] |=
                (uint8_t)((((bits == 2 ? 255 - byte : byte) >> shift) & ((1 << bits) - 1))
                          << (8 - bits - shift));
}

/* The STT cards give the time of PKTSTART, which may lie in an earlier file. Telescope arrays also
 * give the time of packet 0, as SYNCTIME. */
static spate_status read_start(spate_recording *self, const guppi *state, GHashTable *keys,
                               spate_error *error)
{
    const block *first = &state->first;
    double fraction = 0, first_packet = 0, is_valid = 1, synchronised = 0;
    SPATE_TRY(spate_header_number(&fraction, keys, "STT_OFFS", -1e6, 1e6, false, error));
    SPATE_TRY(spate_header_number(&first_packet, keys, "PKTSTART", 0, 1e18, true, error));
    SPATE_TRY(spate_header_number(&is_valid, keys, "STTVALID", -1e9, 1e9, true, error));
    SPATE_TRY(spate_header_number(&synchronised, keys, "SYNCTIME", 0, 1e11, false, error));
    const double packets =
        state->packets_per_block > 0 ? state->packets_per_block : state->implied_packets;
    const double days_per_packet =
        packets > 0 && first->packet >= 0
            ? block_instants(&first->layout) / packets / spate_recording_rate(self) / 86400
            : 0;
    if (synchronised > 0 && days_per_packet > 0 && (first->day == 0 || is_valid == 0))
        self->info.tuning.start = spate_mjd_of(synchronised) + first->packet * days_per_packet;
    else if (first->day > 0)
        self->info.tuning.start = first->day + (first->second + fraction) / 86400 +
                                  (first->packet - first_packet) * days_per_packet;
    return SPATE_OK;
}

static spate_status read_packet_size(guppi *state, GHashTable *keys, spate_error *error)
{
    const layout *shape = &state->first.layout;
    double size = 0;
    SPATE_TRY(spate_header_number(&size, keys, "PKTSIZE", 0, MAX_BLOCK, true, error));
    /* The packets had 8 bits, which the recorder cut to 2. */
    if (shape->bits == 2 && g_strcmp0(spate_header_text(keys, "PKTFMT"), "1SFA") == 0)
        size /= 4;
    if (size > 0)
        state->implied_packets =
            block_instants(shape) * instant_bytes(shape) * shape->coarse / size;
    return spate_header_number(&state->packets_per_block, keys, "PIPERBLK", 0, 1e18, true, error);
}

static void describe(spate_recording_info *info, const layout *shape, GHashTable *keys)
{
    const double coarse = shape->coarse / shape->antennas, step = 1e6 * shape->width / coarse;
    info->format = "GUPPI RAW";
    info->read_size = (size_t)(shape->size + shape->coarse);
    info->signal = (spate_signal){
        .rate = shape->period > 0 ? 1 / shape->period : fabs(step),
        .encoding = shape->is_float ? SPATE_ENCODING_FLOAT : SPATE_ENCODING_SIGNED,
        .bits = (int)shape->bits,
        .is_complex = shape->parts == 2,
        .channels = (int)shape->polarisations,
        .planes = (int)shape->coarse,
    };
    if (shape->bits == 2) {
        info->signal.encoding = SPATE_ENCODING_UNSIGNED;
        info->signal.zero = 1.5;
        info->signal.scale = 2;
        info->signal.outer_level = 3.335875;
    }
    /* A real channel's 0 Hz is at its edge, and a complex one's in its middle. */
    info->tuning = (spate_tuning){
        1e6 * (shape->middle - shape->width / 2) + (shape->parts - 1) * step / 2,
        coarse > 1 ? step : 0, (int)(shape->polarisations * shape->antennas), shape->width < 0};

    /* RA and DEC are in degrees. */
    spate_header_number(&info->tuning.right_ascension, keys, "RA", 0, 360, false, NULL);
    spate_header_number(&info->tuning.declination, keys, "DEC", -90, 90, false, NULL);
    spate_describe_source(&info->tuning, spate_header_text(keys, "SRC_NAME"),
                          spate_header_text(keys, "RA_STR"), spate_header_text(keys, "DEC_STR"),
                          spate_header_text(keys, "TELESCOP"));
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
    state->first = (block){
        {.size = NAN, .coarse = NAN, .antennas = 1, .polarisations = NAN, .bits = 8}, .packet = -1};
    SPATE_TRY(parse_block(&state->first, keys, error));
    state->has_next = true;
    state->packet = state->first.packet;
    state->has_dropped = state->first.dropped > 0;
    make_reordering(state, (int)state->first.layout.bits);
    describe(&self->info, &state->first.layout, keys);
    SPATE_TRY(spate_recording_need_rate(self, error));
    self->info.signal.rate = spate_recording_rate(self);

    SPATE_TRY(read_packet_size(state, keys, error));
    if (!self->input.is_pipe)
        SPATE_TRY(scan_blocks(self, state, error));
    return read_start(self, state, keys, error);
}
