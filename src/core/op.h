/* The descriptor of an operation. Its checks, element, subcommand and reference pages are all made
 * from this. docs/architecture.md shows how to write one. */
#ifndef SPATE_CORE_OP_H
#define SPATE_CORE_OP_H

#include <spate/history.h>

#include "core/kernels.h"
#include "core/options.h"
#include "core/view.h"

/* For a set of spate_format or of spate_type. */
#define SPATE_BIT(value) (1u << (value))

typedef struct spate_port {
    const char *name; /* NULL for no port */
    spate_kind kind;
    uint32_t accepts;          /* formats or types */
    const char *help;          /* for the flag of an input after the first */
    const char *const *fields; /* of a table; ends with NULL */
    /* Of the arrays that may stand in for a picture. Set it on the one input and on the output,
     * which then has the input's kind. run() gets each band whole, even if it came in windows. */
    uint32_t types;
} spate_port;

typedef enum spate_trait {
    /* What it reads. */
    SPATE_READS_LUMA = 1 << 0,         /* and alpha, so chroma is not uploaded */
    SPATE_READS_FIELDS = 1 << 1,       /* run() gets interlaced 4:2:0 as two pictures, in turn */
    SPATE_READS_8_BITS = 1 << 2,       /* the top ones of a deeper sample */
    SPATE_READS_WINDOWS = 1 << 3,      /* of an array, and has an output only with the last */
    SPATE_HAS_THRESHOLDS = 1 << 4,     /* so a picture that is nearly black deserves a warning */
    SPATE_NEEDS_CONTRAST = 1 << 5,     /* so such a picture would give nothing */
    SPATE_COUNTS_LEVELS = 1 << 6,      /* so pixels with no data must be left out */
    SPATE_READS_NEIGHBOURS = 1 << 20,  /* so pixels with no data must not spread their value */
    SPATE_SKIPS_TRANSPARENT = 1 << 21, /* so pixels with no data can be given as transparent */
    /* What it writes. */
    SPATE_KEEPS_FORMAT = 1 << 7,
    SPATE_MAKES_EDGES = 1 << 8, /* as grey */
    SPATE_MAKES_MATTE = 1 << 9, /* as opaque grey */
    SPATE_MAKES_ALPHA = 1 << 10,
    SPATE_MAKES_OPAQUE = 1 << 11,
    SPATE_MAKES_COLOR = 1 << 12,    /* even from grey */
    SPATE_REMOVES_ALPHA = 1 << 13,  /* but keeps the format, if it may */
    SPATE_MOVES_PIXELS = 1 << 14,   /* so what goes by their places is lost */
    SPATE_SETS_FORMAT = 1 << 15,    /* to the one that shape() gives, and no other */
    SPATE_TAKES_ANY_SIZE = 1 << 16, /* so shape() only suggests one */
    SPATE_KEEPS_SCENE = 1 << 17,    /* so a photo's gain map, depth map and clip still suit it */
    SPATE_HIDES_NOTHING = 1 << 18,  /* so an unfiltered view of the scene gives nothing away */
    SPATE_IS_HEAVY = 1 << 19,       /* on a CPU it takes longer than decoding a picture does */
    SPATE_MAKES_GREY = SPATE_MAKES_EDGES | SPATE_MAKES_MATTE,
} spate_trait;

typedef enum spate_field_type {
    SPATE_FIELD_SHARE,  /* a float from 0 to 1 */
    SPATE_FIELD_NUMBER, /* a double, or NaN for none */
    SPATE_FIELD_COLOR,  /* an int of 0xRRGGBB, or -1 */
    SPATE_FIELD_COUNTS, /* `length` of uint32_t, which only messages carry */
} spate_field_type;

/* A member of a report, as a field of an element's messages and a key of the command's JSON. */
typedef struct spate_report_field {
    const char *name;
    spate_field_type type;
    size_t offset;
    int length;
} spate_report_field;

typedef struct spate_call {
    spate_context *context;
    spate_history *history; /* or NULL */
    const void *params;     /* the schema's struct, or NULL for the defaults */
    spate_view in[SPATE_MAX_INPUTS], out;
    /* NULL if nobody reads it. It may lie in pinned host memory, so kernels write it only once. */
    void *report;
    spate_memory report_memory;
    double time;           /* of the frame, in seconds */
    bool must_not_compile; /* since only values have changed, in a chain that is playing */

    /* Set for the operation's run(). */
    const void *kernels;
    int field; /* 1 or 2 if the views are one field of a frame, and otherwise 0 */
    /* Where the views lie in their frame, if they are a tile of a fused chain. Otherwise all 0. */
    struct {
        int x, y, frame_width, frame_height;
    } tile;
} spate_call;

struct spate_graph;
struct spate_graph_picture;
struct spate_transform;

typedef struct spate_op {
    const char *name;    /* of the subcommand */
    const char *element; /* "spate" and the name, unless this is set */
    const char *title, *summary, *examples;
    const spate_schema *schema;
    spate_port inputs[SPATE_MAX_INPUTS], output;
    unsigned traits;
    spate_kernel_tables kernels;

    /* Queues the kernels. The call is checked, and its views and images are in their memory. */
    spate_status (*run)(const spate_call *call, spate_error *error);

    /* The rest is optional. */

    /* Traits that depend on the options. Of an image option, only test whether it is set. */
    unsigned (*more_traits)(const void *params);
    /* Changes the output's size or type, which start as the first input's. Without it, every input
     * must have the output's size. */
    void (*shape)(spate_view *out, const spate_view *first, const void *params);
    /* Describes the colours of an output whose format is chosen. With it, run() converts to any
     * others that the output has, and colour options are in the output's colours. */
    void (*colors)(spate_image *out, const spate_image *first, const void *params);
    /* Gives the affine transform from the output's places to the first input's, with the outer
     * corner of the top left pixel at 0, 0. Returns false if the pixels move in another way. */
    bool (*to_input)(struct spate_transform *transform, const spate_view *out,
                     const spate_view *first, const void *params);
    /* Whether the options suit the first input. */
    spate_status (*check)(const spate_view *first, const void *params, spate_error *error);

    /* For fusing an operation between pictures of one size. The first gives how many pixels away
     * it reads, or -1 if it needs the whole frame. The second adds what run() does to the graph of
     * a GPU kernel, or returns false to be run alone. */
    int (*reach)(const spate_call *call);
    bool (*stage)(struct spate_graph *graph, const spate_call *call,
                  const struct spate_graph_picture *in, struct spate_graph_picture *out);

    size_t report_size;
    const spate_report_field *report_fields; /* ends with a NULL name */
    /* What the user should be told about a frame, or NULL. */
    const char *(*warning)(const void *report, const void *params);
} spate_op;

/* Those of <spate/ops.h>, and then NULL. */
SPATE_API const spate_op *const *spate_private_ops(void);

static inline int spate_op_inputs(const spate_op *op)
{
    int count = 0;
    while (count < SPATE_MAX_INPUTS && op->inputs[count].name)
        count++;
    return count;
}

/* The elements with no input and with several carry only video. */
static inline bool spate_op_has_element(const spate_op *op)
{
    bool is_all_video = op->output.kind == SPATE_PICTURE;
    for (int i = 0; i < spate_op_inputs(op); i++)
        is_all_video &= op->inputs[i].kind == SPATE_PICTURE;
    return is_all_video || spate_op_inputs(op) == 1;
}

static inline unsigned spate_op_traits(const spate_op *op, const void *params)
{
    return op->traits | (op->more_traits ? op->more_traits(params) : 0);
}

#endif
