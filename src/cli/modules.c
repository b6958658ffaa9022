/* Subcommands whose libraries take long to load live in modules, so that the others start fast. */
#include <stdio.h>

#include "cli/cli.h"

static int run_module(const command *self, int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    command_fn *run = (command_fn *)module_symbol(self->name, "spate_command_main", &error);
    stop_if_interrupted(); /* the module has its own flag, and would miss this signal */
    if (run)
        return run(self, argc, argv);
    fprintf(stderr, "spate: %s\n", error->message);
    return EXIT_INPUT_FAILED;
}

const command ndvi_command = {
    .name = "ndvi",
    .operands = "IN OUT",
    .summary = "NDVI and other indices from a satellite or drone product, or a folder of them",
    .formats = "For a folder: tif (default), png for only the preview, or csv for only the zones",
    .examples = "  spate ndvi LC08_L2SP_008059_20191201_20200825_02_T1/ ndvi.tif --mask-clouds\n"
                "  spate ndvi S2B_MSIL2A.zip evi.tif --index evi --preview evi.png\n"
                "  spate ndvi field.tif ndvi.tif --red 3 --nir 5 --zones plots.geojson\n"
                "  spate ndvi S2B_MSIL2A.zip ndmi.tif --expr \"(nir - B11) / (nir + B11)\"\n"
                "  spate ndvi scenes/ out/ --cog --preview previews/",
    .run = run_module,
};

const command spectrum_command = {
    .name = "spectrum",
    .operands = "IN OUT",
    .summary = "Power spectra of raw IQ, SigMF, WAV, GUPPI RAW, DADA or VDIF",
    .formats = "For a folder: csv (default), npy, fil or png",
    .examples = "  spate spectrum capture_433.92M_250k.cu8 psd.csv --fft 1024 --window hann\n"
                "  spate spectrum obs.raw obs.fil --fft 1048576 --overlap 0 --integrate 1s\n"
                "  spate spectrum song.wav waterfall.png\n"
                "  rtl_sdr -s 2.4e6 - | spate spectrum - psd.csv --sample-format cu8 --rate 2.4M",
    .run = run_module,
};
