/* The inputs and outputs of a run, listed and checked before anything is written. */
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
    int number;          /* for the subcommand's use */
    gboolean video;
    gboolean is_mp4_by_default;  /* neither OUT, --format nor the input chose it */
    gboolean is_jpeg_by_default; /* the same */
    gboolean exists;             /* all of its outputs exist */
    goffset size;
    /* Each list may be NULL or ends with NULL, and must outlive the worklist. */
    const char *const *files;  /* that it reads besides its input */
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
    return item->output_type ? item->output_type : type_of_path(item->outputs[0]);
}

static inline gboolean item_is_jpeg(const work_item *item)
{
    return item->input && type_of_path(item->input) == FILE_JPEG;
}

typedef struct worklist {
    GArray *items;  /* of work_item, in the order of their names */
    GArray *inputs; /* of file_id */
    GStringChunk *text;
    GTree *ignored;     /* from an extension to its count of files */
    GPtrArray *lists;   /* of GPtrArray, which items point into */
    GPtrArray *folders; /* the real paths of the input folders */
    gboolean holds_out; /* OUT lies inside one of them */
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

/* The same, but marks the item as failed unless its input is a regular file or an allowed pipe. */
void worklist_add_file(worklist *self, work_item item, gboolean may_be_pipe);

/* Records a further input folder. worklist_init() records the first. */
void worklist_note_folder(worklist *self, const char *path);

/* Marks a file as an input, so that no output may overwrite it. */
void worklist_protect(worklist *self, const char *path);

/* Finds the outputs that clash or already exist. Call it after the last item is added. */
void worklist_finish(worklist *self, const flags *options);

/* Whether a file that exists lies in the folder IN. */
gboolean worklist_is_among_inputs(const worklist *self, const char *path);

/* Counts a file of a type that the subcommand does not read. */
void worklist_ignore(worklist *self, const char *name);
/* Such as "3 ignored (2 .txt, 1 .xmp)", or NULL. */
char *worklist_describe_ignored(const worklist *self);

/* The file types that a subcommand reads and writes, where each input gives one result. */
typedef struct file_kinds {
    int (*takes)(const char *extension); /* in a folder */
    const char *const *formats; /* of results; ends with NULL, and the first is the default */
} file_kinds;

/* Builds the whole worklist. IN may be "-", for standard input. Fails only for wrong usage. */
gboolean worklist_of_files(worklist *self, const char *in, const char *out, const flags *options,
                           const file_kinds *kinds, GError **error);

/* Builds a worklist of one item with no input. `formats` ends with NULL. */
gboolean worklist_of_generated(worklist *self, const char *out, const flags *options,
                               const char *const *formats, GError **error);

#endif
