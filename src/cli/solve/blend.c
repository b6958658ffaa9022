#include "cli/media/media.h"
#include "cli/media/picture_task.h"
#include "cli/media/video.h"
#include "cli/solve/numbers.h"

typedef struct request {
    const char *target, *mask_path, *at, *source_path;
    spate_blend_params blend;
    picture source, mask;
} request;

static const spate_option file_options[] = {
    {"target", "The picture, video or folder to clone into", SPATE_TEXT(request, target),
     .unit = SPATE_FILE},
    {"mask", "White where the source is cloned; by default, wherever it is opaque",
     SPATE_TEXT(request, mask_path), .unit = SPATE_FILE},
    {"at", "Both of --x and --y", SPATE_TEXT(request, at), .unit = "X,Y"},
    {0},
};

static void set_defaults(void *asked)
{
    *(request *)asked = (request){0};
}

static const spate_schema schema = {"blend", sizeof(request), set_defaults, file_options};

static void warn_of_stills(task *job, const request *asked)
{
    task_warn_of_still(job, asked->source_path, &asked->source);
    task_warn_of_still(job, asked->mask_path, &asked->mask);
}

static gboolean blend_picture(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(picture) target = {0};
    g_auto(picture) result = {0};
    spate_context *context = NULL;
    const spate_image *under = &target.image;
    if (!task_read_picture(job, &target, error) ||
        !picture_init(&result, under->format, (guint32)under->width, (guint32)under->height,
                      error) ||
        !(context = task_context(job, error)))
        return FALSE;
    warn_of_stills(job, asked);
    g_auto(picture) converted = {0};
    const picture *source = picture_in_profile(&asked->source, target.profile,
                                               picture_sample_bytes(&target), &converted, error);
    if (!source) {
        g_prefix_error(error, "cannot convert %s to its colours: ", asked->source_path);
        return FALSE;
    }

    spate_error reason;
    spate_convergence reached = {0};
    spate_blend *blend = NULL;
    const gboolean done =
        SUCCEEDS(spate_blend_create(&blend, context, &source->image,
                                    asked->mask_path ? &asked->mask.image : NULL, under->width,
                                    under->height, &asked->blend, &reason),
                 error) &&
        SUCCEEDS(spate_blend_apply(blend, under, &result.image, &reached, &reason), error);
    spate_blend_destroy(blend);
    json_object_set_int_member(job->figures, "iterations", reached.iterations);
    json_object_set_double_member(job->figures, "residual", reached.residual);
    picture_inherit(&result, &target);
    return done && task_write_picture(job, &result, error);
}

static gboolean blend_video(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    GstElement *element = pipeline_make("spatepoisson", error);
    if (!element)
        return FALSE;
    warn_of_stills(job, asked);
    pipeline_set_options(element, &spate_blend_schema, &asked->blend);
    g_object_set(element, "source", asked->source_path, "mask", asked->mask_path, NULL);
    return video_filter(job, element, ALPHA_KEPT, error);
}

static gboolean read_place(request *asked, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(asked->at, ",", 0);
    gint64 place[2];
    for (int i = 0; i < 2; i++)
        if (g_strv_length(parts) != 2 ||
            !g_ascii_string_to_signed(g_strstrip(parts[i]), 10, -SPATE_MAX_SIDE, SPATE_MAX_SIDE,
                                      &place[i], NULL))
            return FAIL(error, "--at is '%s', not two whole numbers such as 120,-40", asked->at);
    asked->blend.x = (int)place[0];
    asked->blend.y = (int)place[1];
    return TRUE;
}

static gboolean read_still(picture *still, const char *path, GError **error)
{
    if (!path || picture_read(still, path, error))
        return TRUE;
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

/* The target is each item's own input. */
static gboolean flag_bears_on(const char *flag, const char *output)
{
    return !g_str_equal(flag, "--target") && media_flag_affects(flag, output);
}

static int run(const command *self, int argc, char **argv)
{
    request asked;
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv,
                     (flag_set[]){{&schema, &asked},
                                  {&spate_blend_schema, &asked.blend},
                                  media_flags(&options, TRUE),
                                  {0}}))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (!asked.target)
        return usage_error(self, "--target is needed");
    if (asked.at && (asked.blend.x || asked.blend.y))
        return usage_error(self, "--x and --y have no effect together with --at");
    if (asked.at && !read_place(&asked, &error))
        return usage_error(self, "%s", error->message);

    options.needs.mixes_colors = TRUE;
    asked.blend.cancel = on_interruption;
    asked.source_path = options.operands[0];
    g_hash_table_insert(options.files, g_strdup("--SOURCE"), g_strdup(asked.source_path));
    int status = EXIT_INPUT_FAILED;
    if (read_still(&asked.source, asked.source_path, &error) &&
        read_still(&asked.mask, asked.mask_path, &error))
        status = media_run(
            self, &options, &asked.target, 1, options.operands[1],
            &(batch){blend_picture, blend_video, &asked, flag_bears_on, GAINS_HEAVY_WORK});
    else
        fprintf(stderr, "spate: %s\n", error->message);
    picture_clear(&asked.source);
    picture_clear(&asked.mask);
    return status;
}

const command blend_command = {
    .name = "blend",
    .operands = "SOURCE OUT",
    .summary = "Clones a picture seamlessly into another, or into each frame of a video",
    .examples =
        "  spate blend bear.png out.png --target lake.jpg --mask bear-mask.png --at 320,200\n"
        "  spate blend writing.png out.mp4 --target wall.mp4 --at 40,40 --mixed",
    .run = run,
};
