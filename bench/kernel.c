/* Prints the seconds that it takes to open a C file, and then to compile its CUDA for sm_90, or 0
 * if there is no NVRTC. Each is once, in a new process, so XDG_CACHE_HOME says what is compiled.
 *
 *     bench-kernel SOURCE */
#include <spate/kernel.h>

#include "core/nvrtc.h"
#include "timing.h"

int main(int argc, char **argv)
{
    spate_kernel *kernel = NULL;
    spate_code cubin = {0};
    spate_error error;
    const double start = seconds_now();
    spate_status status = spate_kernel_open(&kernel, argc == 2 ? argv[1] : NULL, &error);
    const double opened = seconds_now();
    if (status == SPATE_OK)
        status = spate_nvrtc_compile(spate_kernel_cuda(kernel), 90, &cubin, &error);
    if (status != SPATE_OK && !(kernel && status == SPATE_ERROR_UNAVAILABLE)) {
        fprintf(stderr, "bench: %s\n", error.message);
        return EXIT_FAILURE;
    }
    printf("%.9g %.9g\n", opened - start, status == SPATE_OK ? seconds_now() - opened : 0);
    free(cubin.data);
    spate_kernel_close(kernel);
    return EXIT_SUCCESS;
}
