#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/grid.h"
#include "support/simulator.h"

#define SAMPLE(name) SPATE_ROOT "/samples/kernels/" name ".c"
#define ARRAYS "int width, int height, const float in[height][width], float out[height][width]"
#define MARKED "\n#pragma omp parallel for "
#define EACH "\nfor (int y = 0; y < height; y++) for (int x = 0; x < width; x++) "
#define PIXELS MARKED "collapse(2)" EACH
#define COPY PIXELS "out[y][x] = in[y][x];"
#define FILE_OF(before, body) before "\nvoid kernel(" ARRAYS ") {" body "}"

/* The CPU, and the GPU or its simulator. */
static spate_context *contexts[2];
static char folder[] = "/tmp/spate-XXXXXX", path[64];

static void begin(void)
{
    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CPU, params.threads = 3;
    contexts[0] = open_context(params);
    contexts[1] = open_with_programs();
    cr_assert(mkdtemp(folder));
    snprintf(path, sizeof(path), "%s/a.c", folder);
}

static void end(void)
{
    spate_context_destroy(contexts[0]), spate_context_destroy(contexts[1]);
    unlink(path), rmdir(folder);
}

TestSuite(kernel, .init = begin, .fini = end);

static const char *file_of(const char *text)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

static spate_kernel *open_kernel(const char *source)
{
    spate_kernel *kernel = NULL;
    assert_ok(spate_kernel_open(&kernel, source, &error));
    return kernel;
}

/* The file's kernel() as plain cc makes it, which takes no notice of the directives. */
static void *compile_serially(const char *source)
{
    char library[64];
    snprintf(library, sizeof(library), "%s/serial.so", folder);
    const char *const words[] = {"cc",      "-std=gnu11", "-w",  "-ffp-contract=off",
                                 "-shared", "-fPIC",      "-xc", source,
                                 "-o",      library,      "-lm", NULL};
    pid_t child = 0;
    int status = 0;
    cr_assert_eq(posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ), 0);
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    void *loaded = dlopen(library, RTLD_NOW);
    cr_assert(loaded, "%s", dlerror());
    unlink(library);
    return dlsym(loaded, "kernel");
}

enum {
    WIDTH = 45,
    HEIGHT = 19,
    ROOM = 8 * WIDTH * WIDTH,
};

static float input[HEIGHT][WIDTH], expected[ROOM], spare[3][ROOM];

static void make_input(void)
{
    uint32_t seed = 1;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        input[i / WIDTH][i % WIDTH] = (float)random_below(&seed, 1 << 20) / (1 << 20);
}

static spate_kernel_results check_once(spate_context *context, const spate_kernel *kernel,
                                       const char *values, layout arrangement)
{
    spate_size size;
    assert_ok(spate_kernel_output_size(kernel, (spate_size){WIDTH, HEIGHT}, values, &size, &error));
    const int step = arrangement == LAYOUT_SKEWED ? 2 : 1;
    grid src = grid_new(step > 1 ? SPATE_TYPE_FLOAT64 : SPATE_TYPE_FLOAT32, WIDTH, HEIGHT, step,
                        arrangement);
    grid dst = grid_new(SPATE_TYPE_FLOAT32, size.width, size.height, step, arrangement);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        grid_set(&src, i % WIDTH, i / WIDTH, input[i / WIDTH][i % WIDTH]);
    grid_send(&src, context), grid_send(&dst, context);
    spate_kernel_results results;
    assert_ok(spate_kernel_run_array(context, kernel, &src.given, &dst.given, 0, values, &results,
                                     &error));
    grid_fetch(&dst);
    for (int i = 0; i < size.width * size.height; i++) {
        const double actual = grid_get(&dst, i % size.width, i / size.width);
        if (actual != expected[i] && !(isnan(actual) && isnan(expected[i])))
            cr_assert_fail("element %d is %.9g, not %.9g, with %s", i, actual, expected[i], values);
    }
    assert_grid_padding_kept(&dst);
    grid_free(&src), grid_free(&dst);
    return results;
}

/* Every backend and layout must give the bits of `expected`, and these results. */
static void check(const char *source, const char *values, int count, const double *wanted)
{
    spate_kernel *kernel = open_kernel(source);
    for (int i = 0; i < 2 * LAYOUT_COUNT; i++) {
        const spate_kernel_results results = check_once(contexts[i % 2], kernel, values, i / 2);
        cr_assert_eq(results.count, count);
        for (int j = 0; j < count; j++)
            cr_assert_eq(results.at[j].value, wanted[j], "%s", results.at[j].name);
    }
    spate_kernel_close(kernel);
}

Test(kernel, the_stencil_gives_what_cc_does)
{
    make_input();
    void (*serial)(int, int, void *, void *, void *, int, float) =
        compile_serially(SAMPLE("diffuse"));
    serial(WIDTH, HEIGHT, input, expected, spare, 3, 0.2f);
    check(SAMPLE("diffuse"), "steps=3", 0, NULL);
}

Test(kernel, the_matrix_product_gives_what_cc_does)
{
    make_input();
    void (*serial)(int, int, void *, void *) = compile_serially(SAMPLE("gram"));
    serial(WIDTH, HEIGHT, input, expected);
    check(SAMPLE("gram"), NULL, 0, NULL);
}

Test(kernel, the_reductions_give_what_cc_does)
{
    make_input();
    input[3][4] = NAN;
    double results[3];
    void (*serial)(int, int, void *, void *, double *, double *, double *) =
        compile_serially(SAMPLE("stretch"));
    serial(WIDTH, HEIGHT, input, expected, &results[0], &results[1], &results[2]);
    check(SAMPLE("stretch"), NULL, 3, results);
}

Test(kernel, the_whole_language_gives_what_cc_does)
{
    const char *source = SPATE_ROOT "/tests/ops/kernel_language.txt";
    make_input();
    double results[2];
    int largest = 0;
    void (*serial)(int, int, void *, void *, double *, void *, void *, void *, float, int, double,
                   int *) = compile_serially(source);
    serial(WIDTH, HEIGHT, input, expected, results, spare[0], spare[1], spare[2], 2.5f, -3, 1e-3,
           &largest);
    results[1] = largest;
    check(source, " gain = 2.5;", 2, results);
}

Test(kernel, the_video_effect_gives_what_cc_does)
{
    uint32_t seed = 2;
    canvas src = canvas_new(SPATE_FORMAT_RGB, WIDTH, HEIGHT, LAYOUT_TIGHT);
    canvas serial_dst = canvas_new(SPATE_FORMAT_RGB, WIDTH, HEIGHT, LAYOUT_TIGHT);
    canvas_fill(&src, PATTERN_NOISE, &seed);
    void (*serial)(int, int, void *, void *, double, float, float, float) =
        compile_serially(SAMPLE("ripple"));
    serial(WIDTH, HEIGHT, src.image.data[0], serial_dst.image.data[0], 2.3, 6, 17, 1);

    spate_kernel *kernel = open_kernel(SAMPLE("ripple"));
    for (int i = 0; i < 4; i++) {
        canvas dst = canvas_new(i < 2 ? SPATE_FORMAT_RGB : SPATE_FORMAT_XBGR, WIDTH, HEIGHT,
                                i < 2 ? LAYOUT_TIGHT : LAYOUT_BOTTOM_UP);
        assert_ok(spate_kernel_run(contexts[i % 2], kernel, &src.image, &dst.image, 2.3,
                                   "wavelength=17", NULL, &error));
        /* A GPU has its own sinf(). */
        const int slack = spate_context_backend(contexts[i % 2]) == SPATE_BACKEND_CUDA;
        for (int at = 0; at < 3 * WIDTH * HEIGHT; at++) {
            const int x = at / 3 % WIDTH, y = at / 3 / WIDTH;
            cr_assert_leq(abs(sample_at(&dst.image, "RGB"[at % 3], x, y) -
                              sample_at(&serial_dst.image, "RGB"[at % 3], x, y)),
                          slack);
        }
        canvas_free(&dst);
    }
    spate_kernel_close(kernel);
    canvas_free(&src), canvas_free(&serial_dst);
}

Test(kernel, any_ranges_run_with_no_new_compilation)
{
    const char *source = file_of(
        "void kernel(" ARRAYS ", int a, int b, int c, int d, int e, double *sum) {"
        "long total = 0;" MARKED "collapse(3) reduction(+ : total)\n"
        "for (int i = a; i <= b; i += c) for (int j = d; j > a; j -= e) for (int k = 0; k < e; k++)"
        "total += i * 1009 + j * j * 31 + k; *sum = total;" MARKED "collapse(2)\n"
        "for (int y = height - 1; y >= a + 9; y += -e) for (int x = c; x < d; x++)"
        "out[y][x] = in[y][x] + total % 100; }");
    make_input();
    void (*serial)(int, int, void *, void *, int, int, int, int, int, double *) =
        compile_serially(source);
    spate_kernel *kernel = open_kernel(source);
    uint32_t seed = 3;
    for (int i = 0; i < 40; i++) {
        const int a = (int)random_below(&seed, 20) - 9, b = (int)random_below(&seed, 30) - 5;
        const int c = 1 + (int)random_below(&seed, 5), d = (int)random_below(&seed, WIDTH + 1);
        const int e = 1 + (int)random_below(&seed, 4);
        char values[64];
        double sum = 0;
        snprintf(values, sizeof(values), "a=%d;b=%d;c=%d;d=%d;e=%d", a, b, c, d, e);
        memset(expected, 0, sizeof(expected));
        serial(WIDTH, HEIGHT, input, expected, a, b, c, d, e, &sum);
        for (int j = 0; j < 2; j++)
            cr_assert_eq(check_once(contexts[j], kernel, values, i % LAYOUT_COUNT).at[0].value,
                         sum);
    }
    cr_assert_leq(simulated_builds(), 1);
    spate_kernel_close(kernel);
}

/* The memory holds markers, or what the last call left. */
Test(kernel, what_is_not_written_is_zero)
{
    static const char *const bodies[] = {
        PIXELS "if (x < 0) out[y][x] = 1;",
        PIXELS "out[y][x] += 0;",
        PIXELS "{ if (x >= 0) continue; out[y][x] = 1; }",
        PIXELS "out[y][x] = out[y][x] * 2;",
        "if (width) return;" COPY,
        "for (int i = 0; i < 0; i++)" COPY,
        MARKED "\nfor (int y = 0; y < height; y++) for (int x = 0; x < width; x++) {"
               "out[y][x] = 0; x++; }",
        MARKED "\nfor (int y = 0; y < height; y++) { const int width = 1;"
               "for (int x = 0; x < width; x++) out[y][x] = 0; }",
        MARKED "\nfor (int y = 0; y < height; y++) out[y][0] = 0;",
        MARKED "collapse(2)\nfor (int y = 1; y < height; y++) for (int x = 0; x < width; x++)"
               "out[y][x] = 0;",
    };
    for (size_t i = 0; i < SPATE_COUNT(bodies); i++) {
        char text[512];
        snprintf(text, sizeof(text), FILE_OF("", "%s"), bodies[i]);
        spate_kernel *kernel = open_kernel(file_of(text));
        check_once(contexts[0], kernel, NULL, LAYOUT_TIGHT);
        spate_kernel_close(kernel);
    }
}

Test(kernel, floats_of_any_picture_come_back_as_they_were)
{
    spate_kernel *kernel =
        open_kernel(file_of("void kernel(int width, int height, const float in[height][width][3],"
                            "float out[height][width][3]) {" PIXELS
                            "for (int c = 0; c < 3; c++) out[y][x][c] = in[y][x][c]; }"));
    uint32_t seed = 4;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        canvas src = canvas_new(format, WIDTH, HEIGHT, LAYOUT_SKEWED);
        canvas actual = canvas_new(format, WIDTH, HEIGHT, LAYOUT_ALIGNED);
        canvas_fill(&src, PATTERN_GENTLE, &seed);
        /* Chroma that neither resampling nor clipping to RGB changes. */
        for (int i = 0; format_has(format, 'U') && i < 2 * WIDTH * HEIGHT; i++)
            set_sample(&src.image, "UV"[i % 2], i / 2 % WIDTH, i / 2 / WIDTH,
                       (1 << (format_depth(format) - 1)) + 9 * (i % 2) - 3);
        assert_ok(spate_kernel_run(contexts[format % 2], kernel, &src.image, &actual.image, 0, NULL,
                                   NULL, &error));
        for (const char *c = "RGBAYUV"; *c; c++)
            for (int i = 0; format_has(format, *c) && i < WIDTH * HEIGHT; i++)
                cr_assert_eq(sample_at(&actual.image, *c, i % WIDTH, i / WIDTH),
                             sample_at(&src.image, *c, i % WIDTH, i / WIDTH), "%s %c",
                             format_name(format), *c);
        canvas_free(&src), canvas_free(&actual);
    }
    spate_kernel_close(kernel);
}

Test(kernel, what_cannot_be_translated_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {FILE_OF("", PIXELS "out[y][x] = x ? out[y][x - 1] : 0;"),
         "a.c:4:82: the iteration for another x may write this element of out"},
        {FILE_OF("", PIXELS "out[0][(int)in[y][x]]++;"), "may also write this element"},
        {FILE_OF("", PIXELS "out[y][x / 2] = 1;"), "another x may also write"},
        {FILE_OF("", PIXELS "out[y][x + y] = out[y][x];"), "another x may"},
        {FILE_OF("", PIXELS "{ float *row = out[y]; row[0] = 1; }"), "pointer that is not const"},
        {FILE_OF("", PIXELS "{ int i = 0; out[y][x - i] = 1; }"), "another x may"},
        {FILE_OF("", "float t;" PIXELS "t = in[y][x];"), "every iteration may write the same t"},
        {FILE_OF("", "float t[2];" PIXELS "t[x & 1]++;"), "t is a local array from outside"},
        {FILE_OF("", "int h[2];" MARKED "reduction(+:h[:2])" EACH "h[x & 1]++;"), "rows[height]"},
        {FILE_OF("", "int k = 1;" MARKED "firstprivate(k)" EACH "out[y][x] = k++;"), "the same k"},
        {FILE_OF("void f(float *p) { *p = 1; }", "float t;" PIXELS "f(&t);"), "the same t"},
        {FILE_OF("", "float t = 1;" MARKED "private(t)" EACH "out[y][x] = t;"),
         "has no value here"},
        {FILE_OF("", "int i;" MARKED "\nfor (i = 0; i < 2; i++); int j = i;"), "has no value here"},
        {FILE_OF("", "float s = 0;" MARKED "reduction(+:s)" EACH "{ s++; out[y][x] = s; }"),
         "s is a reduction"},
        {FILE_OF("", "float s = 0;" MARKED "reduction(+:s)" EACH "s = s * 2;"), "is a reduction"},
        {FILE_OF("", "float s = 0;" MARKED "reduction(+:s)" EACH "if (s < 9) s++;"), "a reduction"},
        {FILE_OF("", "float s = 0;" MARKED "reduction(max:s)" EACH "s += 1;"), "s is a reduction"},
        {FILE_OF("", "float s = 1;" MARKED "reduction(*:s)" EACH "s *= 2;"), "+, min or max"},
        {FILE_OF("", PIXELS "break;"), "break cannot leave a marked loop"},
        {FILE_OF("", PIXELS "return;"), "return cannot leave a marked loop"},
        {FILE_OF("", PIXELS "goto end; end:;"), "goto cannot be translated"},
        {FILE_OF("", PIXELS "x++;"), "cannot change its counter x"},
        {FILE_OF("", "width--;" COPY), "width is the size of an array"},
        {FILE_OF("", "out[0][0] = 1;" COPY), "only marked loops can use it"},
        {FILE_OF("", "float t, *p = &t;" PIXELS "out[y][x] = *p;"), "p is a pointer from outside"},
        {FILE_OF("", MARKED "\nwhile (1);"), "expected a loop such as"},
        {FILE_OF("", MARKED "\nfor (float f = 0; f < 1; f++);"), "expected a loop such as"},
        {FILE_OF("", MARKED "\nfor (int i = 1; i < 9; i *= 2);"), "expected a loop such as"},
        {FILE_OF("",
                 MARKED "collapse(2)\nfor (int i = 0; i < 9; i++) for (int j = 0; j < i; j++);"),
         "cannot depend on i"},
        {FILE_OF("", MARKED "collapse(2)\nfor (int i = 0; i < 9; i++) { int k; }"),
         "next collapsed"},
        {FILE_OF("", MARKED "lastprivate(width)" EACH ";"), "lastprivate cannot be translated"},
        {FILE_OF("", PIXELS "{\n#pragma omp atomic\nout[0][0]++; }"), "use a reduction"},
        {FILE_OF("", PIXELS "{" MARKED "\nfor (int i = 0; i < 9; i++); }"), "inside a marked loop"},
        {FILE_OF("", "\n#pragma omp parallel\n{}"), "only `#pragma omp parallel for`"},
        {FILE_OF("void f(void) {" MARKED "\nfor (int i = 0; i < 9; i++); }", COPY),
         "kernel() itself"},
        {FILE_OF("", ""), "no loop is marked"},
        {FILE_OF("#include <stdio.h>", PIXELS "printf(\"%d\", x);"), "printf cannot be called"},
        {FILE_OF("int rand(void);", PIXELS "out[y][x] = rand();"), "does not define it"},
        {FILE_OF("int f(int); int g(int n) { return f(n); } int f(int n) { return g(n); }", COPY),
         "recursion cannot be translated"},
        {FILE_OF("int count;", COPY), "count would be shared between calls"},
        {FILE_OF("", "static int count = 0;" COPY), "count would be shared between calls"},
        {FILE_OF("", PIXELS "{ float row[width]; }"), "this size must be a constant"},
        {FILE_OF("", PIXELS "{ _Bool b = 0; b++; }"), "++ on a bool cannot be translated"},
        {FILE_OF("", PIXELS "for (int i = 0;;) { int i; }"), "i is already this loop's own"},
        {FILE_OF("", PIXELS "{ const int i; }"), "i is const, so it needs a value"},
        {FILE_OF("int f();", PIXELS "f(1);"), "declared with 0 parameters, and is given 1"},
        {FILE_OF("struct a { struct b { int c; } d; };", COPY), "define this type before"},
        {FILE_OF("struct a { int b[2]; };", "struct a s;" PIXELS "{ int *p = s.b; }"),
         "the same s"},
        {FILE_OF("", "float s = 0;" MARKED "reduction(+:s)" EACH "s = x - s;"), "is a reduction"},
        {FILE_OF("", "long double t;" COPY), "no long double"},
        {FILE_OF("", "float big[999] = {0};" PIXELS "out[y][x] = big[x];"), "at most 3072 bytes"},
        {FILE_OF("#include \"a.c\"", COPY), "a.c:1:2: only the file that was named is compiled"},
        {FILE_OF("#include <../../tmp/a.h>", COPY), "only the file that was named"},
        {FILE_OF("#define NAME <math.h>\n#include NAME", COPY), "only the file that was named"},
        {FILE_OF("%:include \"a.c\"", COPY), "expected a type before '%'"},
        {FILE_OF("#line 1 \"a.c\"", COPY), "#line is not supported"},
        {FILE_OF("asm(\".incbin \\\"a.c\\\"\");", COPY), "asm cannot be translated"},
        {FILE_OF("__asm__(\"\");", COPY), "the name __asm__ is reserved"},
        {FILE_OF("#define A(x) x x x x\n#define B A(A(A(A(A(A(A(A(A(A())))))))))\nB", COPY),
         "expand too far"},
        {FILE_OF("#pragma spate values gain=1", COPY), "no value called 'gain'; it has none"},
        {"void kernel(int width, int height, const float *in, float *out) {}", "declare in as"},
        {"int main(void) { return 0; }", "no function called kernel"},
        {"", "a.c:1: the file has no function called kernel"},
        {FILE_OF("", PIXELS "out[y][x] = inn[y][x];"), "a.c:4:78: inn is not declared\n    for ("},
        {FILE_OF("", "int a = 1\nint b;" COPY), "a.c:2:102: expected ';' after '1'"},
        /* cc finds these. */
        {FILE_OF("/*\n\n*/", PIXELS "\n  out[y][x] = in[y][x] % 2;"), "a.c:7:24: invalid operands"},
        {FILE_OF("", PIXELS "out[y][x] = sinf(1);"), "a.c:4:78: "},
    };
    for (size_t i = 0; i < SPATE_COUNT(cases); i++) {
        spate_kernel *kernel = NULL;
        spate_error error = {0};
        cr_expect_eq(spate_kernel_open(&kernel, file_of(cases[i][0]), &error), SPATE_ERROR_READ,
                     "%s", cases[i][0]);
        cr_expect(!kernel && strstr(error.message, cases[i][1]), "'%s' lacks '%s'", error.message,
                  cases[i][1]);
    }
}

Test(kernel, firstprivate_and_an_inner_simd_are_taken)
{
    make_input();
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        expected[i] = 3 * input[i / WIDTH][i % WIDTH];
    check(file_of(FILE_OF("", "int k = 3;" MARKED "firstprivate(k)\n"
                              "for (int y = 0; y < height; y++)\n#pragma omp simd\n"
                              "for (int x = 0; x < width; x++) out[y][x] = k * in[y][x];")),
          NULL, 0, NULL);
}

Test(kernel, a_promise_of_independence_is_taken)
{
    make_input();
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        expected[i] = input[i / WIDTH][i % WIDTH];
    check(file_of(FILE_OF("", MARKED "order(concurrent)\nfor (int i = 0; i < width * height; i++)"
                                     "out[i / width][i % width] = in[i / width][i % width];")),
          NULL, 0, NULL);
}

Test(kernel, bad_calls_are_refused)
{
    spate_kernel *kernel = NULL;
    assert_fails(spate_kernel_open(&kernel, path, &error), SPATE_ERROR_READ, "No such file");
    assert_fails(spate_kernel_open(&kernel, folder, &error), SPATE_ERROR_READ, "not a regular");
    cr_assert_eq(truncate(file_of(""), 1 << 30), 0);
    assert_fails(spate_kernel_open(&kernel, path, &error), SPATE_ERROR_LIMIT, "65536 bytes");

    kernel =
        open_kernel(file_of("void kernel(int width, int height, int n, float gain, const "
                            "unsigned char in[height][width], double out[height / n][1]) {" MARKED
                            "\nfor (int y = 0; y < height / n; y++) out[y][0] = gain; }"));
    static const char *const cases[][2] = {
        {"n=1", "gain has no value"},
        {"n=1.5;gain=1", "n is an int, and cannot be 1.5"},
        {"n=1;gain=1,5", "gain needs a number"},
        {"n=1;gain=1e39", "gain needs a number"},
        {"n=1;gain", "gain needs a number"},
        {"n=1;gian=1", "no value called 'gian'; it has n, gain"},
        {"n=0;gain=1", "a side of the array out"},
        {"n=5;gain=1", "a side of the array out comes to 0"},
        {"n=2;gain=1", "dst is 1x4, and must be 1x2"},
    };
    spate_array src = {SPATE_TYPE_UINT8, 4, 4, .data = input, .stride = 16};
    const spate_array dst = {SPATE_TYPE_FLOAT64, 1, 4, .data = (double[4]){0}, .stride = 8};
    for (size_t i = 0; i < SPATE_COUNT(cases); i++)
        assert_fails(
            spate_kernel_run_array(contexts[0], kernel, &src, &dst, 0, cases[i][0], NULL, &error),
            SPATE_ERROR_ARGUMENT, cases[i][1]);
    src.type = SPATE_TYPE_FLOAT32;
    assert_fails(
        spate_kernel_run_array(contexts[0], kernel, &src, &dst, 0, "n=1;gain=1", NULL, &error),
        SPATE_ERROR_ARGUMENT, "the array is float32, but kernel()'s in is uint8");
    spate_kernel_close(kernel);
}

Test(kernel, several_are_open_at_once_and_the_cache_needs_no_compiler)
{
    make_input();
    spate_kernel *kernels[3];
    char text[512];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++) {
            snprintf(text, sizeof(text), FILE_OF("", PIXELS "out[y][x] = %d;"), i);
            kernels[i] = open_kernel(file_of(text));
        }
        for (int i = 0; i < 3; i++) {
            for (int j = 0; j < WIDTH * HEIGHT; j++)
                expected[j] = (float)i;
            check_once(contexts[0], kernels[i], NULL, LAYOUT_TIGHT);
            spate_kernel_close(kernels[i]);
        }
        setenv("PATH", folder, 1);
    }
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    assert_fails(spate_kernel_open(kernels, path, &error), SPATE_ERROR_UNAVAILABLE,
                 "cc cannot be run");
}
