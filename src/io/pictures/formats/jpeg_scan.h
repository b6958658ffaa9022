/* From a header that libjpeg has read from memory, to what the parallel decoder takes. */
#ifndef SPATE_IO_PICTURES_FORMATS_JPEG_SCAN_H
#define SPATE_IO_PICTURES_FORMATS_JPEG_SCAN_H

#include <stdio.h>

#include "ops/jpeg/decoder.h"

#include <jpeglib.h>

static inline spate_format jpeg_planes_of(j_decompress_ptr codec)
{
    const jpeg_component_info *of = codec->comp_info;
    const int luma = 10 * of->h_samp_factor + of->v_samp_factor;
    if (codec->jpeg_color_space == JCS_GRAYSCALE)
        return SPATE_FORMAT_GRAY8;
    if (codec->jpeg_color_space != JCS_YCbCr ||
        of[1].h_samp_factor * of[1].v_samp_factor * of[2].h_samp_factor * of[2].v_samp_factor > 1)
        return 0;
    return luma == 11   ? SPATE_FORMAT_I444
           : luma == 21 ? SPATE_FORMAT_I422
           : luma == 22 ? SPATE_FORMAT_I420
                        : 0;
}

/* Returns the format of the planes, or 0 if the decoder does not take such a file. */
static inline spate_format jpeg_describe_scan(spate_jpeg_scan *scan, j_decompress_ptr codec)
{
    if (codec->arith_code || jpeg_has_multiple_scans(codec) || !jpeg_planes_of(codec))
        return 0;
    *scan = (spate_jpeg_scan){codec->src->next_input_byte, codec->src->bytes_in_buffer,
                              (int)codec->restart_interval};
    for (int c = 0; c < codec->num_components; c++) {
        const jpeg_component_info *each = &codec->comp_info[c];
        if (codec->cur_comp_info[c] != each ||
            (each->dc_tbl_no | each->ac_tbl_no) >= NUM_HUFF_TBLS ||
            each->quant_tbl_no >= NUM_QUANT_TBLS)
            return 0;
        const JHUFF_TBL *dc = codec->dc_huff_tbl_ptrs[each->dc_tbl_no];
        const JHUFF_TBL *ac = codec->ac_huff_tbl_ptrs[each->ac_tbl_no];
        const JQUANT_TBL *quantizers = codec->quant_tbl_ptrs[each->quant_tbl_no];
        if (!dc || !ac || !quantizers)
            return 0;
        scan->components[c] = (spate_jpeg_component){
            {dc->bits + 1, dc->huffval}, {ac->bits + 1, ac->huffval}, quantizers->quantval};
    }
    return jpeg_planes_of(codec);
}

#endif
