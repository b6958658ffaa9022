"""The rules of docs/architecture.md."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, full_size, run

STAGES = ["ops/sobel/sobel.h", "ops/levels/levels.h", "ops/key/key.h", "ops/mix/mix.h"]
STAGES += ["ops/colormap/palette.h", "pixel/recolor.h"]
LAYERS = ["core", "pixel", "graph", "ops", "fuse"]


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [(folder, LAYERS[: i + 1]) for i, folder in enumerate(LAYERS)],
)
def test_includes_go_one_way(folder, allowed):
    files = [path for top in ("src", "cuda") for path in (ROOT / top / folder).rglob("*.[ch]*")]
    named = {
        (str(path.relative_to(ROOT)), name)
        for path in files
        for name in re.findall(r'#include "(.*)"', path.read_text())
    }
    assert len(named) > 10
    assert [pair for pair in named if pair[1].split("/")[0] not in allowed] == []


# Stages on random plans and pixels, all taken from `in`.
KERNEL = """
SPATE_INLINE void apply(const float *in, float *out)
{
    spate_key_node node;
    memcpy(&node, in, sizeof(node));
    const spate_rgba pair[2] = {{rgb_of(in[16], in[17], in[18]), in[19]},
                                {rgb_of(in[20], in[21], in[22]), in[23]}};
    const spate_key_tint tint = spate_key_tint_of(&node, in[26]);
    const spate_mix_plan mix = {in[24]};
    const spate_sobel_plan sobel = {1, 1, true, in[25] / 65536, 0, {0, 65535, 0}};
    const spate_rgba results[] = {spate_key_pixel(&node, pair[0].rgb, tint),
                                  spate_key_pixel_against(&node, pair[0].rgb, pair[1].rgb, tint),
                                  spate_mix_stage(&mix, pair, 0, 0)};
    memcpy(out, results, sizeof(results));
    out[12] = (uint16_t)spate_sobel_sample(&sobel, floorf(4e4f * in[27]), floorf(4e4f * in[28]));
    const spate_recolor tone = {true, false, SPATE_TRANSFER_PQ, SPATE_TRANSFER_HLG,
                                {pair[0].rgb, pair[1].rgb, pair[0].rgb}, 0.5f, in[29]};
    const spate_rgb toned = spate_change_light(&tone, pair[1].rgb);
    memcpy(out + 13, &toned, sizeof(toned));
}

#ifdef __CUDACC__
__global__ void each(const float *in, float *out)
{
    apply(in + 32 * threadIdx.x, out + 16 * threadIdx.x);
}
#else
void each(const float *in, float *out, int count)
{
    for (int i = 0; i < count; i++)
        apply(in + 32 * i, out + 16 * i);
}
#endif
"""
SOURCE = "".join(f'#include "{header}"\n' for header in STAGES) + KERNEL
INCLUDES = [f"-I{ROOT}/include", f"-I{ROOT}/src"]


@full_size
def test_stages_give_the_same_bytes_from_any_compiler():
    Path("stages.c").write_text(SOURCE)
    given = np.random.default_rng(1).random((20000, 32), np.float32)
    given[:, [7, 12]] *= 30  # the reciprocals of two small thresholds
    results = []
    for number, compiler in enumerate(
        ["gcc -O0", "gcc -O3 -march=native", "clang-14 -O3 -march=native"]
    ):
        library = Path(f"stages-{number}.so").absolute()
        run(*compiler.split(), "-std=c11", "-shared", "-fPIC", *INCLUDES, "stages.c", "-o", library)
        results.append(np.zeros((len(given), 16), np.float32))
        ctypes.CDLL(str(library)).each(given.ctypes, results[-1].ctypes, len(given))
    assert all(len(np.unique(column)) > 1000 for column in results[0].T)
    assert all(np.array_equal(result, results[0]) for result in results[1:])


@full_size
def test_nvrtc_compiles_the_stages_and_has_nothing_left_to_fuse():
    try:
        nvrtc = ctypes.CDLL("/usr/local/cuda/lib64/libnvrtc.so")
    except OSError:
        pytest.skip("there is no NVRTC")

    def strings(texts):
        return len(texts), (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))

    def text_of(program, what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    def fused_products(option):
        names = ["float.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "string.h"]
        headers = strings(['#include "core/freestanding.h"'] * len(names))
        program = ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(
            ctypes.byref(program), SOURCE.encode(), b"stages.cu", *headers, strings(names)[1]
        )
        options = strings([*INCLUDES, "-default-device", option])
        assert nvrtc.nvrtcCompileProgram(program, *options) == 0, text_of(program, "ProgramLog")
        return text_of(program, "PTX").count("fma.rn")

    assert fused_products("--fmad=true") == fused_products("--fmad=false") > 20
