/* A list of inputs and outputs, and what happens to each, settled before any is written. */
#ifndef SPATE_CLI_BATCH_WORKLIST_H
#define SPATE_CLI_BATCH_WORKLIST_H

#include <sys/stat.h>

#include "cli/flags.h"
#include "io/file_type.h"

#define ITEM_OUTPUTS 3

typedef struct work_item {
    const char *input; /* NULL for a generator's */
    /* The first is the one that is reported. Any may be NULL. */
    const char *outputs[ITEM_OUTPUTS];
    const char *problem; /* why it fails without being tried, or NULL */
    int number;          /* the subcommand's own */
    gboolean video;
    gboolean exists; /* every output does */
    goffset size;
    /* Each may be NULL or ends with NULL, and must outlast the plan. */
    const char *const *files;  /* that it reads beside its input */
    const char *const *series; /* further outputs, which its task publishes as it goes */
    const char *const *frames; /* the pictures that its input stands for, if that is a pattern */
    gboolean is_numbered;      /* its output is a pattern, and `series` has the files that fit it */
    int first_number;
    gboolean is_standard_input;
    file_type output_type; /* of standard output */
} work_item;

static inline gboolean is_standard_output(const char *output)
{
    return g_str_equal(output, "-");
}

static inline file_type item_output_type(const work_item *item)
{
    return item->output_type ? item->output_type : file_type_of(file_extension(item->outputs[0]));
}

typedef struct worklist {
    GArray *items;  /* of work_item, in the order of their names */
    GArray *inputs; /* of file_id */
    GStringChunk *text;
    GTree *ignored;     /* from an extension to its count of files */
    GPtrArray *lists;   /* of GPtrArray, which items point into */
    GPtrArray *folders; /* the real paths of those that are inputs */
    gboolean holds_out; /* OUT was met under one */
} worklist;

typedef struct file_id {
    guint64 device, inode;
} file_id;

static inline file_id id_of(const struct stat *status)
{
    return (file_id){status->st_dev, status->st_ino};
}

static inline gboolean names_folder(const char *path)
{
    return g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* Fails if IN or OUT is empty. */
gboolean worklist_init(worklist *self, const char *in, const char *out, GError **error);
void worklist_clear(worklist *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(worklist, worklist_clear)

/* Copies the item's strings. */
void worklist_add(worklist *self, work_item item);

/* The same, with a problem unless its input is a regular file, or else a pipe if that may be. */
void worklist_add_file(worklist *self, work_item item, gboolean may_be_pipe);

/* For each folder that is an input, but for the first input, which worklist_init() is given. */
void worklist_note_folder(worklist *self, const char *path);

/* Keeps a file that is read, if it exists, from being any item's output. */
void worklist_protect(worklist *self, const char *path);

/* Once all is added: finds outputs that clash or exist. */
void worklist_finish(worklist *self, const flags *options);

/* Whether a file that exists lies in the folder IN. */
gboolean worklist_is_among_inputs(const worklist *self, const char *path);

/* Counts a file that is of no kind that the subcommand takes. */
void worklist_ignore(worklist *self, const char *name);
/* Such as "3 ignored (2 .txt, 1 .xmp)", or NULL. */
char *worklist_describe_ignored(const worklist *self);

/* Files that each give one result of another kind. */
typedef struct file_kinds {
    int (*takes)(const char *extension); /* in a folder */
    const char *const *formats; /* of results; ends with NULL, and the first is the default */
} file_kinds;

/* Their whole plan. IN may be "-", for standard input. Fails only for wrong usage. */
gboolean worklist_of_files(worklist *self, const char *in, const char *out, const flags *options,
                           const file_kinds *kinds, GError **error);

/* A plan of one item, with no input. `formats` ends with NULL. */
gboolean worklist_of_generated(worklist *self, const char *out, const flags *options,
                               const char *const *formats, GError **error);

#endif
