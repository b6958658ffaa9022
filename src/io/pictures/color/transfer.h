/* Transfer functions, between a signal from 0 to 1 and linear light. Light is 1 at sRGB's white,
 * which is 203 nits, as in ITU-R BT.2408. */
#ifndef SPATE_IO_PICTURES_COLOR_TRANSFER_H
#define SPATE_IO_PICTURES_COLOR_TRANSFER_H

#define WHITE_NITS 203.0f
#define PQ_NITS 10000.0f

/* From ITU-T H.273. Any other counts as sRGB. */
enum {
    TRANSFER_SRGB = 13,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18,
};

float transfer_to_light(int transfer, float signal);
float transfer_to_signal(int transfer, float light);

#endif
