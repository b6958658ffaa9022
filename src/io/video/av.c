#include "io/video/av.h"

/* The logs that are ours. A chain may hold gst-libav's elements, which use `opaque` differently. */
static GSList *watched;
G_LOCK_DEFINE_STATIC(logs);

/* Decoders log these for intact camera files, and for clean cuts of an open GOP. */
static gboolean is_harmless(const char *message)
{
    static const char *const words[] = {
        "SEI",
        "mmco",
        "number of reference frames",
        "reference picture",
        "co located POCs",
        "APP fields",
        "overread",
        "Overread VUI",
        "Truncated VUI",
        "low_delay flag",
        "Dolby Vision",
        "RPU",
        "Duplicate POC",
        "Invalid frame dimensions 0x0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(message, words[i]))
            return TRUE;
    return FALSE;
}

G_GNUC_PRINTF(3, 0)
static void on_log(void *object, int level, const char *format, va_list arguments)
{
    if (!object || (level > AV_LOG_ERROR && !g_str_has_prefix(format, "concealing")))
        return;
    const AVClass *class = *(const AVClass **)object;
    AVFormatContext *file = class == avformat_get_class() ? object : NULL;
    const AVCodecContext *codec = class == avcodec_get_class() ? object : NULL;
    error_log *log = file ? file->opaque : codec ? codec->opaque : NULL;
    error_log entry = {TRUE};
    g_vsnprintf(entry.message, sizeof(entry.message), format, arguments);
    const size_t length = strlen(g_strchomp(entry.message));
    if (length && entry.message[length - 1] == '.')
        entry.message[length - 1] = '\0';
    if (file && file->iformat && file->pb)
        entry.position = avio_tell(file->pb);

    G_LOCK(logs);
    if (log && g_slist_find(watched, log) && !log->has_error && !is_harmless(entry.message))
        *log = entry;
    G_UNLOCK(logs);
}

void error_log_install(void)
{
    av_log_set_callback(on_log);
    g_setenv("SVT_LOG", "0", FALSE); /* SVT-AV1 prints without av_log() */
}

void error_log_watch(error_log *log, void **opaque)
{
    *opaque = log;
    G_LOCK(logs);
    if (!g_slist_find(watched, log))
        watched = g_slist_prepend(watched, log);
    G_UNLOCK(logs);
}

void error_log_forget(error_log *log)
{
    G_LOCK(logs);
    watched = g_slist_remove(watched, log);
    G_UNLOCK(logs);
}

error_log error_log_take(error_log *log)
{
    G_LOCK(logs);
    const error_log taken = *log;
    log->has_error = FALSE;
    G_UNLOCK(logs);
    return taken;
}

gboolean av_failure(GError **error, const char *what, int code, error_log *log)
{
    const error_log logged = log ? error_log_take(log) : (error_log){0};
    const gboolean is_of_system = code == AVERROR(ENOSPC) || code == AVERROR(EFBIG) ||
                                  code == AVERROR(EDQUOT) || code == AVERROR(EIO);
    return FAIL(error, "%s: %s", what,
                logged.has_error && !is_of_system ? logged.message : av_err2str(code));
}

void host_warn(const video_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    job->host.warn(job->host.data, message);
}
