/* Sobel between the application's own device pointers, in order with its own work on a stream. */
#include <cuda_runtime_api.h>
#include <spate/spate.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 1920,
    HEIGHT = 1080,
    BAR = 100,
};

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

static spate_image device_image(void)
{
    spate_image image = {SPATE_FORMAT_GRAY8, WIDTH, HEIGHT, .memory = SPATE_MEMORY_DEVICE};
    size_t pitch = 0;
    check(cudaMallocPitch(&image.data[0], &pitch, WIDTH, HEIGHT));
    image.stride[0] = (ptrdiff_t)pitch;
    return image;
}

int main(void)
{
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const spate_image src = device_image(), dst = device_image();

    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CUDA;
    params.cuda_stream = stream;
    params.queue_depth = 1; /* calls return once they are queued */
    spate_context *context;
    spate_error error;

    /* Draw a bar, find its edge and fetch a row, with one wait at the very end. */
    static uint8_t row[WIDTH];
    check(cudaMemset2DAsync(src.data[0], (size_t)src.stride[0], 0, WIDTH, HEIGHT, stream));
    check(cudaMemset2DAsync(src.data[0], (size_t)src.stride[0], 50, BAR, HEIGHT, stream));
    if (spate_context_create(&context, &params, &error) ||
        spate_sobel(context, &src, &dst, NULL, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    check(cudaMemcpyAsync(row, dst.data[0], WIDTH, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));

    for (int x = 0; x < WIDTH; x++)
        if (row[x])
            printf("%d at x = %d\n", row[x], x);
    spate_context_destroy(context);
    check(cudaFree(src.data[0]));
    check(cudaFree(dst.data[0]));
    check(cudaStreamDestroy(stream));
    return 0;
}
