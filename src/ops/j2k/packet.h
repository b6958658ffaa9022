/* The packets of B.9 and B.10. With one layer, a tag tree needs no state: a node is coded with the
 * first of its blocks that needs it. */
#ifndef SPATE_J2K_PACKET_H
#define SPATE_J2K_PACKET_H

#include "core/each.h"
#include "ops/j2k/mq.h"

enum {
    J2K_PRECINCT_BLOCKS = J2K_PRECINCT_SIDE * J2K_PRECINCT_SIDE,
    J2K_PACKET_BLOCKS = 3 * J2K_PRECINCT_BLOCKS,
};

/* A packet's header, which is only counted if it has no `data`. */
typedef struct j2k_header {
    uint8_t *data;
    uint32_t length;
    uint64_t bits;   /* the lowest `count` are not yet in a byte */
    int count, room; /* the next byte takes 8 bits, or 7 after 0xff */
} j2k_header;

/* Up to 32 bits. */
SPATE_INLINE void j2k_put_bits(j2k_header *header, uint32_t value, int count)
{
    header->bits = header->bits << count | value;
    for (header->count += count; header->count >= header->room; header->length++) {
        header->count -= header->room;
        const uint32_t byte =
            (uint32_t)(header->bits >> header->count) & ((1u << header->room) - 1);
        if (header->data)
            header->data[header->length] = (uint8_t)byte;
        header->room = byte == 0xff ? 7 : 8;
    }
}

/* Table B.4. */
SPATE_INLINE void j2k_put_passes(j2k_header *header, uint32_t passes)
{
    const uint32_t code = passes < 3    ? 2 * passes - 2
                          : passes < 6  ? 0xc + passes - 3
                          : passes < 37 ? 0x1e0 + passes - 6
                                        : 0xff80 + passes - 37;
    j2k_put_bits(header, code, passes < 3 ? (int)passes : passes < 6 ? 4 : passes < 37 ? 9 : 16);
}

/* B.10.7. */
SPATE_INLINE void j2k_put_length(j2k_header *header, uint32_t length, uint32_t passes)
{
    const int usual = 2 + j2k_bit_length(passes);
    const int more = spate_max(j2k_bit_length(length) - usual, 0);
    j2k_put_bits(header, (2u << more) - 2, more + 1);
    j2k_put_bits(header, length, usual + more);
}

/* A precinct's blocks have places as if it were whole, and sets of them are bits. A packet has the
 * places of three subbands. */

SPATE_INLINE uint32_t j2k_places(const j2k_precinct *band)
{
    return ((1u << band->columns) - 1) * 0x1111 & ((1u << J2K_PRECINCT_SIDE * band->rows) - 1);
}

/* -1 for a place with none. */
SPATE_INLINE int j2k_block_at(const j2k_packet *packet, int place)
{
    const j2k_precinct *band = &packet->bands[place / J2K_PRECINCT_BLOCKS];
    const int column = place % J2K_PRECINCT_SIDE,
              row = place / J2K_PRECINCT_SIDE % J2K_PRECINCT_SIDE;
    return column < band->columns && row < band->rows ? band->first + row * band->stride + column
                                                      : -1;
}

/* What a packet has of a block. */
typedef struct j2k_share {
    uint16_t length;
    uint8_t passes, zero_planes;
    float error;
} j2k_share;

/* Cuts a block at its last point that reaches the threshold. */
SPATE_INLINE j2k_share j2k_cut_block(const j2k_frame *frame, const j2k_packet *packet, int place,
                                     const j2k_cut *cut)
{
    j2k_share share = {0, 0, J2K_PLANES, 0};
    const int index = j2k_block_at(packet, place);
    if (index < 0)
        return share;
    const j2k_coded coded = frame->coded[index];
    const j2k_point *points = frame->points + (size_t)index * (size_t)frame->most_passes;
    int kept = 0;
    for (int step = 1 << j2k_bit_length((uint32_t)coded.points) >> 1; step; step /= 2)
        if (kept + step <= coded.points &&
            points[kept + step - 1].key >= cut->thresholds[packet->component])
            kept += step;
    share.error = coded.error;
    if (kept) {
        const j2k_point last = points[kept - 1];
        share.length = (uint16_t)last.length;
        share.passes = (uint8_t)last.passes;
        share.zero_planes =
            (uint8_t)(packet->bands[place / J2K_PRECINCT_BLOCKS].planes - coded.planes);
        share.error = last.error;
    }
    return share;
}

/* The blocks under a block's node in a tag tree. Level 0 has the leaves. */
SPATE_INLINE uint32_t j2k_node(int place, int level)
{
    return level == 0 ? 1u << place : level == 1 ? 0x33u << (place & 10) : 0xffff;
}

/* The fewest zero bit-planes under the node of level 1 that has this block. */
SPATE_INLINE int j2k_least_of_four(const j2k_share *shares, int place)
{
    const j2k_share *upper = shares + (place & 10), *lower = upper + J2K_PRECINCT_SIDE;
    return spate_min(spate_min(upper[0].zero_planes, upper[1].zero_planes),
                     spate_min(lower[0].zero_planes, lower[1].zero_planes));
}

/* B.10.4 to B.10.7, for the blocks of one subband. */
SPATE_INLINE void j2k_put_band(j2k_header *header, const j2k_precinct *band,
                               const j2k_share *shares)
{
    const int root = j2k_bit_length((uint32_t)spate_max(band->columns, band->rows) - 1);
    uint32_t included = 0;
    int least = J2K_PLANES;
    SPATE_UNROLL
    for (int place = 0; place < J2K_PRECINCT_BLOCKS; place++) {
        included |= (uint32_t)(shares[place].passes > 0) << place;
        least = spate_min(least, shares[place].zero_planes);
    }
    for (uint32_t rest = j2k_places(band); rest; rest &= rest - 1) {
        const int place = j2k_lowest_one(rest);
        const uint32_t earlier = (1u << place) - 1;
        uint32_t code = 0, is_included = 1;
        int bits = 0;
        SPATE_UNROLL
        for (int level = 2; level >= 0; level--) {
            if (level > root)
                continue;
            const uint32_t node = j2k_node(place, level);
            const bool is_coded = is_included && !(node & earlier);
            is_included = (node & included) != 0;
            code = is_coded ? 2 * code + is_included : code;
            bits += is_coded;
        }
        j2k_put_bits(header, code, bits);
        if (!is_included)
            continue;

        const j2k_share share = shares[place];
        const int values[] = {share.zero_planes, j2k_least_of_four(shares, place), least, 0};
        SPATE_UNROLL
        for (int level = 2; level >= 0; level--)
            if (level <= root && !(j2k_node(place, level) & included & earlier))
                j2k_put_bits(header, 1, values[level] - (level < root ? values[level + 1] : 0) + 1);
        j2k_put_passes(header, share.passes);
        j2k_put_length(header, share.length, share.passes);
    }
}

typedef struct j2k_packet_size {
    uint32_t header, body;
    float error;
} j2k_packet_size;

/* Measures a packet, and writes its header to `data` unless that is NULL. */
SPATE_INLINE j2k_packet_size j2k_form_packet(const j2k_packet *packet, const j2k_share *shares,
                                             uint8_t *data)
{
    j2k_packet_size size = {0, 0, 0};
    for (int place = 0; place < J2K_PACKET_BLOCKS; place++) {
        size.body += shares[place].length;
        size.error += shares[place].error;
    }
    j2k_header header = {data, 0, 0, 0, 8};
    j2k_put_bits(&header, size.body > 0, 1);
    for (ptrdiff_t band = 0; band < 3 && size.body; band++)
        j2k_put_band(&header, &packet->bands[band], shares + band * J2K_PRECINCT_BLOCKS);
    if (header.count || header.room < 8)
        j2k_put_bits(&header, 0, header.room - header.count);
    size.header = header.length;
    return size;
}

/* Adds a packet, with these shares, to the totals of a cut. */
SPATE_ITEM_INLINE void j2k_add_packet(const j2k_measure_plan *plan, int cut, int index,
                                      const j2k_share *shares)
{
    const j2k_packet *packet = &plan->frame.packets[index];
    const j2k_packet_size size = j2k_form_packet(packet, shares, NULL);
    j2k_totals *totals = &plan->totals[cut];
    spate_atomic_add(&totals->bytes[packet->component], size.header + size.body);
    spate_atomic_add(
        &totals->error,
        (uint64_t)spate_minf(spate_mul(spate_maxf(size.error, 0), plan->error_scale), 0x1p40f));
    if (cut == 0)
        plan->lengths[index] = size.header + size.body;
}

#endif
