/* Small pipelines that between them hold every element, watched for breaches of the stream rules.
 */
#ifndef SPATE_TESTS_RIG_H
#define SPATE_TESTS_RIG_H

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <gst/gst.h>

#include "support/backend.h"

typedef struct rig_kind {
    const char *name, *description;
    const char *caps[2]; /* that its filter called "caps" takes in turn, if it has one */
    gboolean ends;       /* after one frame, and is then started again */
    const char *fixed;   /* properties whose change is an error by design, or NULL */
} rig_kind;

extern const rig_kind rig_kinds[]; /* ends with a NULL name */

typedef struct rig {
    const rig_kind *kind;
    GstElement *pipeline, *source;
    GPtrArray *ours; /* Spate's elements */

    GMutex lock;
    GCond changed;
    guint64 frames, wanted, new_caps;
    GstClockTime first_time; /* of the first frame after a flush */
    guint32 seek;            /* the sequence number that segments must have, or 0 */
    gboolean has_ended, is_stopping;
    char *error; /* the first from the bus, or a broken rule */
} rig;

/* For TestSuite. They make and remove the rigs' files. */
void rigs_begin(void);
void rigs_end(void);

/* Ends GStreamer, whose tracer then warns of any leak; and a warning is fatal. */
void rigs_check_leaks(void);

/* Defines a test that runs for each `number` whose `kind` meets the condition. */
#define RIG_TEST(suite, title, condition)                          \
    ParameterizedTestParameters(suite, title)                      \
    {                                                              \
        static int numbers[32];                                    \
        size_t count = 0;                                          \
        for (const rig_kind *kind = rig_kinds; kind->name; kind++) \
            if (rig_is_wanted(kind) && (condition))                \
                numbers[count++] = (int)(kind - rig_kinds);        \
        return cr_make_param_array(int, numbers, count);           \
    }                                                              \
    static void title(int number);                                 \
    ParameterizedTest(const int *number, suite, title)             \
    {                                                              \
        g_set_prgname(rig_kinds[*number].name);                    \
        title(*number);                                            \
        rigs_check_leaks();                                        \
    }                                                              \
    static void title(int number)

/* The count itself with SPATE_TEST_FULL=1, and otherwise divided. */
int scaled_by(int count, int divisor);
/* By 20. */
int scaled(int count);
/* All are, unless SPATE_TEST_RIGS names some. */
gboolean rig_is_wanted(const rig_kind *kind);

rig *rig_new(int number);
void rig_free(rig *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rig, rig_free)

/* Plays until that many more frames have reached the sink. False if there is an error. */
gboolean rig_try(rig *self, int frames);
void rig_play(rig *self, int frames);
gboolean rig_try_state(rig *self, GstState state);
void rig_set_state(rig *self, GstState state);

/* Goes to NULL, and returns the error, which may be NULL. */
char *rig_take_error(rig *self);

/* Sets the property on each of our elements that has it, and returns their count. */
int rig_set(rig *self, const char *property, const char *value);
void rig_set_caps(rig *self, const char *caps);

#endif
