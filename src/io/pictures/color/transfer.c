#include "io/pictures/color/transfer.h"

#include <math.h>

/* SMPTE ST 2084. */
#define PQ_M1 0.1593017578125f
#define PQ_M2 78.84375f
#define PQ_C1 0.8359375f
#define PQ_C2 18.8515625f
#define PQ_C3 18.6875f

/* BT.2100, on a display of 1000 nits. The system gamma is applied to each channel, as zimg does. */
#define HLG_NITS 1000.0f
#define HLG_GAMMA 1.2f
#define HLG_A 0.17883277f
#define HLG_B 0.28466892f
#define HLG_C 0.55991073f

float transfer_to_light(int transfer, float signal)
{
    if (transfer == TRANSFER_PQ) {
        const float root = powf(signal, 1 / PQ_M2);
        return powf(fmaxf(root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1) * PQ_NITS /
               WHITE_NITS;
    }
    if (transfer == TRANSFER_HLG) {
        const float scene =
            signal <= 0.5f ? signal * signal / 3 : (expf((signal - HLG_C) / HLG_A) + HLG_B) / 12;
        return powf(scene, HLG_GAMMA) * HLG_NITS / WHITE_NITS;
    }
    return signal <= 0.04045f ? signal / 12.92f : powf((signal + 0.055f) / 1.055f, 2.4f);
}

float transfer_to_signal(int transfer, float light)
{
    if (transfer == TRANSFER_PQ) {
        const float power = powf(light * WHITE_NITS / PQ_NITS, PQ_M1);
        return powf((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2);
    }
    if (transfer == TRANSFER_HLG) {
        const float scene = powf(light * WHITE_NITS / HLG_NITS, 1 / HLG_GAMMA);
        return scene <= 1 / 12.0f ? sqrtf(3 * scene) : HLG_A * logf(12 * scene - HLG_B) + HLG_C;
    }
    return light <= 0.0031308f ? 12.92f * light : 1.055f * powf(light, 1 / 2.4f) - 0.055f;
}
