/* Memory that must stay flat, and a GPU that cannot be had. A GPU's free memory is everybody's, so
 * there these tests must run one at a time. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>

#include "stress/rig.h"

TestSuite(memory, .init = rigs_begin, .fini = rigs_end);
TestSuite(devices, .init = rigs_begin, .fini = rigs_end);
TestSuite(cuda_exhaustion, .init = rigs_begin, .fini = rigs_end);

typedef struct usage {
    gint64 host, device;
} usage;

static size_t free_on_device(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
    size_t available = 0, total = 0;
    cr_assert_eq(((int (*)(unsigned))dlsym(driver, "cuInit"))(0), 0);
    cr_assert_eq(((int (*)(void **, int))dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context, 0),
                 0);
    cr_assert_eq(((int (*)(void *))dlsym(driver, "cuCtxSetCurrent"))(context), 0);
    cr_assert_eq(
        ((int (*)(size_t *, size_t *))dlsym(driver, "cuMemGetInfo_v2"))(&available, &total), 0);
    return available;
}

static usage measure(void)
{
    size_t (*sanitized)(void) = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
    /* This comes first, since the driver takes some of the heap for a context. */
    const gint64 device = test_backend() == SPATE_BACKEND_CUDA ? -(gint64)free_on_device() : 0;
    const struct mallinfo2 heap = mallinfo2();
    return (usage){(gint64)(sanitized ? sanitized() : heap.uordblks + heap.hblkhd), device};
}

static void assert_flat(const rig *self, usage before, const char *span)
{
    const gint64 slack = 256 << 10;
    usage after = measure();
    /* A busy machine leaves idle threads in GLib's pool, each with some of the heap until it ends.
     */
    g_thread_pool_set_max_unused_threads(0);
    for (int i = 0; i < 50 && after.host - before.host > slack; i++) {
        g_usleep(G_USEC_PER_SEC / 10);
        after = measure();
    }
    printf("%s, %s: the heap grew by %lld bytes and the GPU's memory by %lld\n", self->kind->name,
           span, (long long)(after.host - before.host), (long long)(after.device - before.device));
    cr_expect_leq(after.host - before.host, slack, "%s", self->kind->name);
    cr_expect_leq(after.device - before.device, 0, "%s", self->kind->name);
}

/* A quarter of them are cut short while the first frame is on its way. */
static void cycle(rig *self, int count)
{
    for (int i = 0; i < count; i++) {
        if (i % 4 == 0) {
            rig_set_state(self, GST_STATE_PAUSED);
            g_usleep((gulong)i % 500);
        } else {
            rig_play(self, i % 3);
            rig_set_state(self, GST_STATE_PAUSED);
            rig_play(self, i % 2);
        }
        rig_set_state(self, i % 5 ? GST_STATE_NULL : GST_STATE_READY);
    }
    rig_set_state(self, GST_STATE_NULL);
}

RIG_TEST(memory, state_cycles, true)
{
    g_autoptr(rig) self = rig_new(number);
    cycle(self, 30);
    const usage before = measure();
    cycle(self, scaled(1000));
    assert_flat(self, before, "state cycles");
}

static void play_and_pause(rig *self, int frames)
{
    rig_play(self, frames);
    rig_set_state(self, GST_STATE_PAUSED);
}

RIG_TEST(memory, soak, !kind->ends)
{
    g_autoptr(rig) self = rig_new(number);
    play_and_pause(self, 200);
    const usage before = measure();
    play_and_pause(self, scaled_by(100000, SANITIZED ? 200 : 20));
    assert_flat(self, before, "soak");
}

/* With no driver, the reason is that. */
RIG_TEST(devices, one_that_is_not_there_is_an_error_on_the_bus, strcmp(kind->name, "audio") != 0)
{
    g_autoptr(rig) self = rig_new(number);
    cr_assert_gt(rig_set(self, "backend", "cuda"), 0);
    rig_set(self, "cuda-device-id", "99");
    cr_assert_not(rig_try(self, 1));
    spate_error reason;
    cr_assert_neq(spate_backend_probe(SPATE_BACKEND_CUDA, 99, &reason), SPATE_OK);
    g_autofree char *error = rig_take_error(self);
    cr_assert_str_eq(error, reason.message);

    rig_set(self, "backend", "auto");
    rig_set(self, "cuda-device-id", "-1");
    rig_play(self, 3);
}

RIG_TEST(cuda_exhaustion, is_an_error_on_the_bus_and_passes, strcmp(kind->name, "audio") != 0)
{
    g_autoptr(rig) self = rig_new(number);
    spate_context *hog = open_context(test_params());
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    /* First with no room for a context, and then with a context and no room for frames. */
    for (int has_context = 0; has_context <= 1; has_context++) {
        void *block = NULL;
        for (size_t size = (size_t)1 << 36; size >= 1 << 20; size /= 2)
            while (spate_alloc(hog, SPATE_MEMORY_DEVICE, size, &block, NULL) == SPATE_OK)
                g_ptr_array_add(blocks, block);
        const gboolean worked = rig_try(self, 3);
        g_autofree char *error = rig_take_error(self);
        printf("%s: %s\n", self->kind->name, worked ? "needs no more memory" : error);
        cr_expect(worked ? has_context : strstr(error, "memory") || strstr(error, "CUDA context"),
                  "%s: %s", self->kind->name, worked ? "no error" : error);
        while (blocks->len)
            spate_free(hog, SPATE_MEMORY_DEVICE, g_ptr_array_steal_index(blocks, blocks->len - 1));
        rig_play(self, 3);
        rig_set_state(self, GST_STATE_NULL);
    }
    spate_context_destroy(hog);
}
