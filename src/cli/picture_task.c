#include "cli/picture_task.h"

gboolean task_read_picture(task *job, picture *source, GError **error)
{
    if (!picture_read(source, job->item->input, error))
        return FALSE;
    if (source->warning)
        task_warn(job, source->warning);
    return TRUE;
}

gboolean task_write_picture(task *job, const picture *result, GError **error)
{
    task_set_size(job, result->image.width, result->image.height);
    return picture_write(result, job->partial_path, job->output_type,
                         &job->report->options->pictures, error);
}
