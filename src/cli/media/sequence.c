#include "cli/media/sequence.h"

#include "io/paths.h"

#define DIGITS "0123456789"

enum {
    MAX_NUMBER = 1000000000,
};

/* The last %d in the file's name. Any other % is an ordinary character. */
typedef struct conversion {
    const char *start, *end;
    int width;
} conversion;

static conversion find_conversion(const char *pattern)
{
    conversion found = {0};
    for (const char *at = spate_base_name(pattern); (at = strchr(at, '%')); at++) {
        const size_t digits = strspn(at + 1, DIGITS);
        if (at[1 + digits] == 'd' && (digits < 2 || (digits == 2 && at[1] == '0')))
            found = (conversion){at, at + digits + 2, digits ? at[digits] - '0' : 0};
    }
    return found;
}

gboolean is_sequence(const char *path)
{
    const file_type type = type_of_path(path);
    return type != FILE_OTHER && !file_is_video(type) && find_conversion(path).start &&
           !g_file_test(path, G_FILE_TEST_EXISTS);
}

char *sequence_path(const char *pattern, int number)
{
    const conversion place = find_conversion(pattern);
    return g_strdup_printf("%.*s%0*d%s", (int)(place.start - pattern), pattern, place.width, number,
                           place.end);
}

char *sequence_stem(const char *pattern)
{
    const char *name = spate_base_name(pattern), *end = find_conversion(pattern).start;
    while (end > name && strchr("_-. ", end[-1]))
        end--;
    return end > name ? g_strndup(name, (gsize)(end - name)) : g_strdup("frames");
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return *(const int *)a - *(const int *)b;
}

GPtrArray *sequence_list(const char *pattern, int *first, int *gap)
{
    const size_t prefix = (size_t)(find_conversion(pattern).start - spate_base_name(pattern));
    g_autofree char *folder = g_path_get_dirname(pattern);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const gint64 number = strlen(name) > prefix ? g_ascii_strtoll(name + prefix, NULL, 10) : -1;
        g_autofree char *path =
            number >= 0 && number < MAX_NUMBER ? sequence_path(pattern, (int)number) : NULL;
        if (path && g_str_equal(spate_base_name(path), name))
            g_array_append_vals(numbers, &(int){(int)number}, 1);
    }
    g_array_sort(numbers, compare_numbers);

    GPtrArray *paths = g_ptr_array_new_null_terminated(numbers->len + 1, g_free, TRUE);
    *first = numbers->len ? g_array_index(numbers, int, 0) : 0;
    *gap = -1;
    for (int i = 0; i < (int)numbers->len; i++) {
        if (*gap < 0 && g_array_index(numbers, int, i) != *first + i)
            *gap = *first + i;
        g_ptr_array_add(paths, sequence_path(pattern, g_array_index(numbers, int, i)));
    }
    return paths;
}
