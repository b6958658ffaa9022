/* What every element that computes has, whichever base class it is of: its backend, a property for
 * each option, and its frames in flight. worker.c, params.c, stills.c and jobs.c each do a part. */
#ifndef GST_SPATE_WORKER_H
#define GST_SPATE_WORKER_H

#include <spate/fuse.h>

#include "core/op.h"
#include "frame.h"

#define GST_SPATE_MAX_FRAME_DELAY 8
/* Frames that the host may be ahead of the GPU: one going up, and one coming down, while a third is
 * queued behind them. */
#define GST_SPATE_OVERLAP 2
#define GST_SPATE_JOBS (GST_SPATE_MAX_FRAME_DELAY + 2)

/* The work for one frame. It is finished once the GPU is done with it and its report is read. */
typedef struct GstSpateJob {
    GstSpateFrame in[SPATE_MAX_INPUTS], out;
    GstSpateFrame *more; /* further inputs, or NULL */
    guint more_count;
    void *report;          /* NULL if nobody will read it */
    GstStructure *message; /* to be posted with the report's fields, or NULL */
    gboolean is_urgent;    /* its inputs are wanted back before its output leaves */

    GstVideoColorimetry colorimetry;
    guint64 call;
    gboolean is_finished;
} GstSpateJob;

typedef struct GstSpateStillFile GstSpateStillFile;

typedef struct GstSpateOptionState {
    /* Under the object lock. */
    spate_error refusal;     /* why the last value given was not taken */
    const gchar *path;       /* of an option that is a file; interned */
    GstSpateStillFile *next; /* what the thread that set it has read */
    /* Under the stream lock. */
    GstSpateStillFile *file;
    spate_image image;
    spate_array points; /* the same memory, for an array option */
} GstSpateOptionState;

typedef struct GstSpateWorker {
    GstElement *element;
    const spate_op *op; /* NULL, or without a run(), for an element that makes its own calls */
    const spate_schema *schema;
    GstSpateOptionState *options;
    /* For an element's own report, in place of the operation's. */
    gsize report_size;
    spate_status (*inspect)(const void *report, spate_error *error);

    /* Under the object lock. */
    spate_context_params settings;
    spate_backend active; /* auto while stopped */
    GstObject *shared_cuda;
    spate_any_params params;
    gboolean post_messages;
    GstVideoInfo stills_info; /* of the last frame; it has no finfo before the first */

    /* Written under both locks: the properties as they stood when the frame in hand came. */
    spate_any_params frame_params;
    gboolean has_frame_params;
    spate_any_params fitting_params; /* the last that suited the frame, which had this size */
    int fitting_width, fitting_height;

    /* Under the stream lock. */
    GstSpateDevice *device;
    spate_context_params device_settings;
    spate_history *history; /* forgotten at a flush */
    spate_fusion *fusion;   /* NULL until it runs the work of others */
    gboolean params_clash, params_misfit;
    guint stills_serial; /* changes whenever the pixels of an image option do */
    const char *warning; /* the last frame's, which is not repeated */
    GstSpateJob *jobs;   /* a ring of GST_SPATE_JOBS */
    guint first_job, job_count;
    void *reports; /* one for each job */
} GstSpateWorker;

/* worker.c */

/* The backend's settings and then active-backend. Returns the next number. */
GST_SPATE_API guint gst_spate_install_settings(GObjectClass *klass, guint first_id);

/* In a base class's class_init. Its own properties follow, from the number that this returns, and
 * it passes ours on to the two functions after this. */
guint gst_spate_worker_install_settings(GstElementClass *klass);
void gst_spate_worker_set_setting(GObject *object, guint id, const GValue *value, GParamSpec *spec);
void gst_spate_worker_get_setting(GObject *object, guint id, GValue *value, GParamSpec *spec);

/* In constructed() and finalize(). */
void gst_spate_worker_init(GstSpateWorker *self, GstElement *element);
void gst_spate_worker_clear(GstSpateWorker *self);
GstSpateWorker *gst_spate_worker_of(gpointer element);

/* The first posts an error and leaves it stopped if it fails. */
gboolean gst_spate_worker_start(GstSpateWorker *self, int queue_depth);
void gst_spate_worker_stop(GstSpateWorker *self);

/* Whether the buffer is in another CUDA context, on a GPU that we may use; and moving there, which
 * needs no job to be in flight. */
gboolean gst_spate_worker_should_follow(const GstSpateWorker *self, GstBuffer *input);
gboolean gst_spate_worker_follow(GstSpateWorker *self, GstBuffer *input);

/* Whether to offer CUDA memory: it runs on a GPU, or is stopped and may come to. */
GST_SPATE_API gboolean gst_spate_worker_may_use_gpu(const GstSpateWorker *self);

/* For set_context(), and for any query: returns whether it was one for our CUDA context. */
void gst_spate_worker_receive(GstSpateWorker *self, GstContext *context);
gboolean gst_spate_worker_answer(const GstSpateWorker *self, GstQuery *query);

/* Describes the job, whose frames are mapped, as a call. `params` gets the frame's options, with
 * their stills and in the frame's colours. */
spate_status gst_spate_worker_describe_call(GstSpateWorker *self, GstSpateJob *job,
                                            const GstSegment *segment, const GstVideoInfo *frames,
                                            spate_any_params *params, spate_call *call,
                                            spate_error *error);

/* params.c */

/* In the class_init of an element, which then has no other properties. */
GST_SPATE_API void gst_spate_class_set_schema(gpointer klass, const spate_schema *schema,
                                              gboolean posts_messages);
void gst_spate_class_set_op(gpointer klass, const spate_op *op);
void gst_spate_worker_init_params(GstSpateWorker *self);

/* Copies the properties to frame_params, or posts why they do not go together. */
GST_SPATE_API gboolean gst_spate_worker_take_params(GstSpateWorker *self);
/* Whether frame_params are the same as these. */
gboolean gst_spate_worker_has_params(GstSpateWorker *self, spate_any_params *params);
/* From any thread: those that a frame like this would get. */
spate_any_params gst_spate_worker_params_for(const GstSpateWorker *self, const spate_view *first);
/* Puts options that do not suit the frame back to their last good values, which for a distance is
 * its share of the frame. */
void gst_spate_worker_fit_params(GstSpateWorker *self, const spate_view *first,
                                 spate_any_params *params);

/* Of any element that is not running: why it did not take one of its values, or NULL. */
GST_SPATE_API const char *gst_spate_element_refusal(GstElement *element);

/* For a setting that is bad, and comes while playing. */
GST_SPATE_API void gst_spate_warn_of_setting(GstElement *element, const spate_error *reason);

/* stills.c */

/* Whether to take this file, or NULL, for the option. */
gboolean gst_spate_worker_accept_still(GstSpateWorker *self, guint index, const gchar *path);
/* Reads those that need no caps. Posts an error if it fails. */
gboolean gst_spate_worker_read_stills(GstSpateWorker *self);
/* Points the image options at their stills, and puts those and the colours in the frames' terms. */
spate_status gst_spate_worker_fit_stills(GstSpateWorker *self, const GstVideoInfo *frames,
                                         void *params, spate_error *error);
/* The first frees what is on the device, and the second what was read. */
void gst_spate_worker_release_stills(GstSpateWorker *self);
void gst_spate_worker_forget_stills(GstSpateWorker *self);

/* jobs.c */

/* An empty job to fill. Submit it once its work is queued, or with the status of its failure, which
 * is then posted. */
GstSpateJob *gst_spate_worker_new_job(GstSpateWorker *self);
/* Once for a job: zeroed frames for this many further inputs, which it then owns. */
GST_SPATE_API GstSpateFrame *gst_spate_job_add_inputs(GstSpateJob *job, guint count);
GstFlowReturn gst_spate_worker_submit(GstSpateWorker *self, GstSpateJob *job, spate_status status,
                                      const spate_error *error);

/* Gives the oldest output if more than `delay` are held, and otherwise NULL. It waits for that job
 * only if the output is not on the stream or has a message. */
GstFlowReturn gst_spate_worker_take_output(GstSpateWorker *self, guint delay, GstBuffer **output);
/* Waits for every job, when none has an output left. */
GST_SPATE_API GstFlowReturn gst_spate_worker_finish_jobs(GstSpateWorker *self);
void gst_spate_worker_discard_jobs(GstSpateWorker *self);

/* The job's room for a report, zeroed, which both the host and kernels can reach. */
GST_SPATE_API void *gst_spate_worker_add_report(GstSpateWorker *self, GstSpateJob *job);

/* If post-messages is set, one named after the element with the buffer's times; otherwise NULL. */
GST_SPATE_API GstStructure *gst_spate_worker_new_message(const GstSpateWorker *self,
                                                         const GstSegment *segment,
                                                         const GstBuffer *buffer);

#endif
