/* A record is KEY=VALUE pairs, escaped as in a URL's query; docs/outputs.md lists the keys. It is
 * stored in an extended attribute, which a rename publishes with the file. Where the file system
 * has no room for one, it is stored in a hidden file. */
#include "cli/batch/provenance.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/partial.h"

#define RECORD_VERSION "1"
#define ATTRIBUTE "user.spate.record"
#define RECORD_ENDING ".record"
#define FILE_KEY "file:"
#define FINGERPRINT_FORMAT "%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT ",%" PRIx64

enum {
    MAX_ATTRIBUTE = 3072, /* ext4 has 4 KiB for all of a file's attributes */
    /* Larger files are only sampled, because reading them twice would slow the job. */
    MAX_HASHED = 32 << 20,
    SAMPLED_CHUNKS = 16,
};

typedef struct fingerprint {
    gint64 size, modified, changed; /* the times in nanoseconds */
    guint64 hash;                   /* or 0 */
} fingerprint;

typedef struct input_file {
    char *path;
    fingerprint print;
} input_file;

struct provenance {
    const flags *options;
    flag_scope_fn *scope;
    char *folder, *name;          /* of the item's input */
    GHashTable *files;            /* from a flag, or a path from that folder, to its input_file */
    char sequence[17], count[11]; /* as text, or empty */
    gboolean has_own_file, has_stream;
};

static gboolean read_status(fingerprint *print, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return FALSE;
    const gint64 second = 1000000000;
    *print = (fingerprint){status.st_size, status.st_mtim.tv_sec * second + status.st_mtim.tv_nsec,
                           status.st_ctim.tv_sec * second + status.st_ctim.tv_nsec};
    return TRUE;
}

static guint64 hash_of(input_file *file)
{
    const int descriptor = file->print.hash ? -1 : open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file->print.hash;
    char chunk[1 << 16];
    const gint64 whole = file->print.size;
    const gint64 step = whole > MAX_HASHED ? whole / SAMPLED_CHUNKS : (gint64)sizeof(chunk);
    file->print.hash = 1;
    ssize_t size = 0;
    for (gint64 at = 0; (size = pread(descriptor, chunk, sizeof(chunk), at)) > 0; at += step)
        file->print.hash = XXH3_64bits_withSeed(chunk, (size_t)size, file->print.hash);
    close(descriptor);
    return file->print.hash;
}

/* Compares hashes if the times differ. Times alone would miss a replacement that keeps the
 * modification time, and would take a copy for a change. */
static gboolean is_unchanged(input_file *file, const char *recorded, gboolean was_renamed)
{
    fingerprint then;
    const fingerprint *now = &file->print;
    if (!recorded ||
        sscanf(recorded, FINGERPRINT_FORMAT, &then.size, &then.modified, &then.changed,
               &then.hash) != 4 ||
        then.size != now->size)
        return FALSE;
    const gboolean keeps_time = then.modified == now->modified;
    if (keeps_time && (then.changed == now->changed || was_renamed))
        return TRUE;
    return (keeps_time || now->size <= MAX_HASHED) && then.hash == hash_of(file);
}

static void free_file(gpointer file)
{
    g_free(((input_file *)file)->path);
    g_free(file);
}

static void insert_file(provenance *self, const char *key, const char *path, fingerprint print)
{
    g_hash_table_insert(self->files, g_strdup(key),
                        g_memdup2(&(input_file){g_strdup(path), print}, sizeof(input_file)));
}

static gboolean is_flag(const char *key)
{
    return g_str_has_prefix(key, "--");
}

static gboolean is_stream(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) &&
           !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
}

static provenance *new_empty(const flags *options, flag_scope_fn *scope)
{
    provenance *self = g_new(provenance, 1);
    *self = (provenance){
        options, scope, .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file)};
    return self;
}

provenance *provenance_new(const flags *options, flag_scope_fn *scope)
{
    provenance *self = new_empty(options, scope);
    GHashTableIter each;
    g_hash_table_iter_init(&each, options->files);
    for (gpointer flag, path; g_hash_table_iter_next(&each, &flag, &path);) {
        fingerprint print;
        self->has_stream |= is_stream(path);
        if (read_status(&print, path)) {
            insert_file(self, flag, path, print);
            hash_of(g_hash_table_lookup(self->files, flag));
        }
    }
    return self;
}

provenance *provenance_for_input(const provenance *shared, const char *input)
{
    provenance *self = new_empty(shared->options, shared->scope);
    self->has_stream = shared->has_stream;
    GHashTableIter each;
    g_hash_table_iter_init(&each, shared->files);
    for (gpointer flag, file; g_hash_table_iter_next(&each, &flag, &file);)
        insert_file(self, flag, ((input_file *)file)->path, ((input_file *)file)->print);
    g_autofree char *whole = g_canonicalize_filename(input ? input : "-", NULL);
    self->folder = g_path_get_dirname(whole);
    self->name = input ? g_path_get_basename(whole) : NULL;
    if (input && !g_str_equal(input, "-"))
        provenance_add_file(self, input);
    return self;
}

void provenance_free(provenance *self)
{
    g_hash_table_unref(self->files);
    g_free(self->folder);
    g_free(self->name);
    g_free(self);
}

void provenance_add_file(provenance *self, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const size_t length = strlen(self->folder);
    const gboolean is_inside = g_str_has_prefix(whole, self->folder) && whole[length] == '/';
    g_autofree char *key =
        g_strconcat(is_inside ? "." : "", whole + (is_inside ? length : 0), NULL);
    fingerprint print;
    if (g_hash_table_contains(self->files, key) || !read_status(&print, path))
        return;
    insert_file(self, key, path, print);
    self->has_own_file = TRUE;
}

void provenance_add_sequence(provenance *self, const char *const *paths)
{
    guint64 hash = 0;
    for (fingerprint print = {0}; *paths; paths++) {
        g_autofree char *name = g_path_get_basename(*paths);
        read_status(&print, *paths);
        hash = XXH3_64bits_withSeed(name, strlen(name), hash);
        hash = XXH3_64bits_withSeed(&print, offsetof(fingerprint, changed), hash);
    }
    g_snprintf(self->sequence, sizeof(self->sequence), "%" PRIx64, hash);
    self->has_own_file = TRUE;
}

void provenance_set_count(provenance *self, guint count)
{
    g_snprintf(self->count, sizeof(self->count), "%u", count);
}

static gboolean affects(const provenance *self, const char *key, const char *output)
{
    return !self->scope || !is_flag(key) || self->scope(key, output);
}

/* Returns an option's value, or NULL if that is the default or names a file. Files are compared by
 * their content. */
static const char *value_of(const provenance *self, const char *flag, const char *output)
{
    return affects(self, flag, output) && !g_hash_table_contains(self->files, flag)
               ? g_hash_table_lookup(self->options->chosen, flag)
               : NULL;
}

static void append_pair(GString *record, const char *prefix, const char *key, const char *value)
{
    g_string_append_printf(record, "%s%s", record->len ? "&" : "", prefix);
    g_string_append_uri_escaped(record, key, "/", FALSE);
    g_string_append_c(record, '=');
    g_string_append_uri_escaped(record, value, "/,", FALSE);
}

static void append_file(GString *record, const char *prefix, const char *key, input_file *file)
{
    /* Do not hash a file that changed while it was in use: the hash would be of other content. */
    fingerprint now, *print = &file->print;
    const gboolean is_intact = read_status(&now, file->path) && now.changed == print->changed;
    g_autofree char *text =
        g_strdup_printf(FINGERPRINT_FORMAT, print->size, print->modified, print->changed,
                        is_intact ? hash_of(file) : print->hash);
    append_pair(record, prefix, key, text);
}

gboolean provenance_record(provenance *self, const char *partial, const char *output,
                           GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL);
    append_pair(record, "", "version", RECORD_VERSION);
    append_pair(record, "", "release", SPATE_VERSION);
    append_pair(record, "", "subcommand", self->options->subcommand);
    append_pair(record, "", "input", self->name ? self->name : "");
    if (*self->sequence)
        append_pair(record, "", "sequence", self->sequence);
    if (*self->count)
        append_pair(record, "", "count", self->count);
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->options->chosen);
    for (gpointer flag, value; g_hash_table_iter_next(&each, &flag, &value);)
        if (value_of(self, flag, output))
            append_pair(record, "", flag, value);
    g_hash_table_iter_init(&each, self->files);
    for (gpointer key, file; g_hash_table_iter_next(&each, &key, &file);)
        if (affects(self, key, output))
            append_file(record, FILE_KEY, key, file);

    /* The output's own fingerprint goes last, so that a truncated record matches nothing. */
    input_file written = {(char *)partial};
    if (!read_status(&written.print, partial))
        return FAIL(error, "cannot write %s: %s", output, g_strerror(errno));
    append_file(record, "", "output", &written);

    if (record->len <= MAX_ATTRIBUTE &&
        setxattr(partial, ATTRIBUTE, record->str, record->len, 0) == 0)
        return TRUE;
    g_autofree char *companion = spate_output_companion(output, RECORD_ENDING);
    return g_file_set_contents_full(companion, record->str, (gssize)record->len,
                                    G_FILE_SET_CONTENTS_NONE, 0666, error);
}

/* Returns NULL if the output has no record. */
static GHashTable *read_record(const char *output)
{
    g_autofree char *text = g_malloc0(MAX_ATTRIBUTE + 1);
    if (getxattr(output, ATTRIBUTE, text, MAX_ATTRIBUTE) <= 0) {
        g_autofree char *companion = spate_output_companion(output, RECORD_ENDING);
        g_clear_pointer(&text, g_free);
        if (!g_file_test(companion, G_FILE_TEST_IS_REGULAR) ||
            !g_file_get_contents(companion, &text, NULL, NULL))
            return NULL;
    }
    /* Parse by hand, because g_uri_parse_params() needs UTF-8 and file names may not be that. */
    GHashTable *record = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) pairs = g_strsplit(text, "&", 0);
    for (char **pair = pairs; *pair; pair++) {
        const char *sign = strchr(*pair, '=');
        char *key = sign ? g_uri_unescape_segment(*pair, sign, NULL) : NULL;
        if (key)
            g_hash_table_insert(record, key, g_uri_unescape_string(sign + 1, NULL));
    }
    return record;
}

static const char *field(GHashTable *record, const char *key)
{
    const char *value = g_hash_table_lookup(record, key);
    return value ? value : "";
}

static char *option_difference(const provenance *self, GHashTable *record, const char *flag,
                               const char *output)
{
    const char *then = g_hash_table_lookup(record, flag), *now = value_of(self, flag, output);
    if (g_strcmp0(then, now) == 0)
        return NULL;
    const char *shown = g_ascii_isupper(flag[2]) ? flag + 2 : flag;
    return !then ? g_strdup_printf("was made without %s%s%s", shown, *now ? " " : "", now)
           : now ? g_strdup_printf("was made with %s %s, not %s", shown, then, now)
                 : g_strdup_printf("was made with %s%s%s", shown, *then ? " " : "", then);
}

static char *file_difference(provenance *self, GHashTable *record, const char *key,
                             const char *output)
{
    g_autofree char *recorded_key = g_strconcat(FILE_KEY, key, NULL);
    const char *then = g_hash_table_lookup(record, recorded_key);
    /* Some files are discovered only while the input is read, so take their names from the
     * record. */
    if (!is_flag(key)) {
        g_autofree char *path = g_canonicalize_filename(key, self->folder);
        provenance_add_file(self, path);
    }
    input_file *now = g_hash_table_lookup(self->files, key);
    if (!now)
        return is_flag(key) ? g_strdup_printf("was made with %s", key)
                            : g_strdup_printf("was made from %s, which is gone", key);
    if (!affects(self, key, output) || is_unchanged(now, then, FALSE))
        return NULL;
    if (!then)
        return g_strdup_printf("was made without %s", is_flag(key) ? key : now->path);
    return g_strdup_printf("was made from %s, which has changed", now->path);
}

static char *difference_of(provenance *self, GHashTable *record, const char *output)
{
    if (!g_str_equal(field(record, "subcommand"), self->options->subcommand))
        return g_strdup_printf("was made by spate %s", field(record, "subcommand"));
    if (!g_str_equal(field(record, "release"), SPATE_VERSION))
        return g_strdup_printf("was made by Spate %s", field(record, "release"));
    if (!g_str_equal(field(record, "input"), self->name ? self->name : ""))
        return g_strdup_printf("was made from %s", field(record, "input"));
    if (self->has_stream || (self->name && !self->has_own_file))
        return g_strdup("cannot be compared with an input that is not a file");
    if (!g_str_equal(field(record, "sequence"), self->sequence))
        return g_strdup("was made from pictures that have changed");

    /* Compare in sorted order, so that the message is the same each time. */
    g_autoptr(GList) keys = g_list_sort(
        g_list_concat(g_hash_table_get_keys(record), g_hash_table_get_keys(self->options->chosen)),
        (GCompareFunc)strcmp);
    g_autoptr(GList) files = g_list_sort(g_hash_table_get_keys(self->files), (GCompareFunc)strcmp);
    char *found = NULL;
    for (const GList *key = keys; key && !found; key = key->next)
        if (is_flag(key->data))
            found = option_difference(self, record, key->data, output);
        else if (g_str_has_prefix(key->data, FILE_KEY))
            found = file_difference(self, record, (char *)key->data + strlen(FILE_KEY), output);
    for (const GList *key = files; key && !found; key = key->next)
        found = file_difference(self, record, key->data, output);
    if (!found && !g_str_equal(field(record, "count"), self->count))
        return g_strdup("belongs to a numbered sequence that is incomplete");
    return found;
}

/* Says why the file does not count as our output, or returns NULL if it does. */
static const char *why_foreign(GHashTable *record, const char *path)
{
    input_file file = {(char *)path};
    if (!record || !g_str_equal(field(record, "version"), RECORD_VERSION))
        return "has no record of what made it";
    if (!read_status(&file.print, path) ||
        !is_unchanged(&file, g_hash_table_lookup(record, "output"), TRUE))
        return "has been changed since it was made";
    return NULL;
}

output_state provenance_compare(provenance *self, const char *output, char **difference)
{
    if (!g_file_test(output, G_FILE_TEST_EXISTS))
        return OUTPUT_ABSENT;
    g_autoptr(GHashTable) record = read_record(output);
    if ((*difference = g_strdup(why_foreign(record, output))))
        return OUTPUT_FOREIGN;
    return (*difference = difference_of(self, record, output)) ? OUTPUT_STALE : OUTPUT_CURRENT;
}

gboolean provenance_is_result(const char *path, const char *subcommand, const char *input)
{
    g_autoptr(GHashTable) record = read_record(path);
    g_autofree char *name = input ? g_path_get_basename(input) : g_strdup("");
    return !why_foreign(record, path) && g_str_equal(field(record, "subcommand"), subcommand) &&
           g_str_equal(field(record, "input"), name);
}
