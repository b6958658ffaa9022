#include "io/video/read/demuxer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/video/read/apng.h"

/* None of these opens another file or a URL, as a playlist would. */
#define CONTAINERS                                                                                 \
    "mov,matroska,avi,mpegts,mpeg,ogg,flv,asf,mxf,nut,dv,ivf,yuv4mpegpipe,gif,apng,h264,hevc,m4v," \
    "mpegvideo,obu,mjpeg,jpeg_pipe"

enum {
    IO_BYTES = 1 << 16,
    /* A longer jump in a transport stream's clock starts a new recording, as in ffmpeg(1). */
    JOIN_MICROS = 10 * AV_TIME_BASE,
    /* Some containers state their duration only roughly. */
    END_TOLERANCE = AV_TIME_BASE / 2,
    /* The parser holds a frame back, so the packet that it flags is a little before the break. */
    SUSPECT_PACKETS = 3,
    AVI_CHUNK_HEADER = 8,
    AVI_INDEX_ENTRY = 16,
};

typedef struct stream_progress {
    gint64 packets, last_dts;
    gint64 offset;                  /* the file's, once this stream has come to the join */
    gint64 last_key, end, next_dts; /* with the offset */
    int suspect;                    /* packets left in which a break may prove to be a join */
} stream_progress;

static int read_bytes(void *file, uint8_t *bytes, int size)
{
    const size_t count = fread(bytes, 1, (size_t)size, file);
    return count ? (int)count : ferror(file) ? AVERROR(errno) : AVERROR_EOF;
}

static gint64 size_of(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 ? status.st_size : 0;
}

static int64_t seek_bytes(void *file, int64_t offset, int whence)
{
    if (whence & AVSEEK_SIZE)
        return size_of(file);
    return fseeko(file, offset, whence & ~AVSEEK_FORCE) == 0 ? ftello(file) : AVERROR(errno);
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options)
{
    return AVERROR(EPERM);
}

static int is_interrupted(void *job)
{
    return ((const video_job *)job)->host.interrupted();
}

static void reset_progress(demuxer *self)
{
    for (int i = 0; i < self->stream_count; i++)
        self->streams[i] = (stream_progress){
            .last_key = AV_NOPTS_VALUE, .end = AV_NOPTS_VALUE, .next_dts = AV_NOPTS_VALUE};
    self->offset = 0;
    self->reached = demuxer_start(self);
}

static gboolean open_container(demuxer *self, GError **error)
{
    const gboolean is_stream = g_str_equal(self->job->input, "-");
    if (!(self->file = is_stream ? stdin : fopen(self->job->input, "rbe")))
        return FAIL(error, "%s", g_strerror(errno));
    if (!is_stream && size_of(self->file) == 0)
        return FAIL(error, "the file is empty");
    if (!is_stream && !work_around_apng(&self->file, error))
        return FALSE;
    self->io = avio_alloc_context(av_malloc(IO_BYTES), IO_BYTES, 0, self->file, read_bytes, NULL,
                                  is_stream ? NULL : seek_bytes);
    const AVInputFormat *kind = NULL;
    if (av_probe_input_buffer2(self->io, &kind, "", NULL, 0, 0) < 0)
        return FAIL(error, "it is not a video in a supported container");
    if (av_match_list(kind->name, CONTAINERS, ',') <= 0)
        return FAIL(error, "it is not a video in a supported container, but %s",
                    kind->long_name ? kind->long_name : kind->name);

    self->format = avformat_alloc_context();
    self->format->pb = self->io;
    self->format->io_open = refuse_to_open;
    self->format->interrupt_callback = (AVIOInterruptCB){is_interrupted, (void *)self->job};
    av_opt_set(self->format, "protocol_whitelist", "none", 0);
    error_log_watch(&self->log, &self->format->opaque);
    int code = avformat_open_input(&self->format, "", kind, NULL);
    if (code < 0)
        return av_failure(error, "its header is damaged or cut short", code, &self->log);
    error_log_take(&self->log);
    return (code = avformat_find_stream_info(self->format, NULL)) >= 0 ||
           av_failure(error, "its streams cannot be read", code, &self->log);
}

demuxer *demuxer_open(const video_job *job, GError **error)
{
    demuxer *self = g_new0(demuxer, 1);
    self->job = job;
    self->first_position = -1;
    if (!open_container(self, error)) {
        demuxer_free(self);
        return NULL;
    }
    /* Subtract the start of a broadcast, whose clock is arbitrary. Elsewhere a late start is
     * real. */
    const gint64 start = demuxer_start(self);
    self->origin =
        self->format->iformat->flags & AVFMT_TS_DISCONT && !demuxer_is(self, "ogg") ? start : 0;
    self->stream_count = (int)self->format->nb_streams;
    self->streams = g_new(stream_progress, self->stream_count);
    reset_progress(self);
    return self;
}

void demuxer_free(demuxer *self)
{
    error_log_forget(&self->log);
    avformat_close_input(&self->format);
    if (self->io)
        av_free(self->io->buffer);
    avio_context_free(&self->io);
    if (self->file && self->file != stdin)
        fclose(self->file);
    g_free(self->streams);
    g_free(self);
}

gboolean demuxer_is(const demuxer *self, const char *format)
{
    return is_listed(format, self->format->iformat->name);
}

gint64 demuxer_start(const demuxer *self)
{
    return self->format->start_time == AV_NOPTS_VALUE ? 0 : self->format->start_time;
}

gint64 demuxer_end(const demuxer *self)
{
    const AVFormatContext *format = self->format;
    /* Use an AVI's frame count, because FFmpeg shortens the duration of a truncated one. */
    for (unsigned i = 0; demuxer_is(self, "avi") && i < format->nb_streams; i++)
        if (format->streams[i]->codecpar->width && format->streams[i]->nb_frames > 0)
            return to_micros(format->streams[i]->nb_frames, format->streams[i]->time_base);
    if (format->duration <= 0 || format->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
        return AV_NOPTS_VALUE;
    return self->origin + format->duration;
}

char *demuxer_describe_span(const demuxer *self, gint64 from, gint64 to)
{
    const gint64 start = demuxer_start(self), end = demuxer_end(self);
    const double first = MAX(to_seconds(from - start), 0);
    if (to != AV_NOPTS_VALUE)
        return g_strdup_printf("from %.2f s to %.2f s", first, to_seconds(to - start));
    return end != AV_NOPTS_VALUE && end > from + AV_TIME_BASE / 100
               ? g_strdup_printf("from %.2f s to its end at %.2f s", first, to_seconds(end - start))
               : g_strdup_printf("from %.2f s on", first);
}

void demuxer_skip_stream(demuxer *self, AVStream *stream)
{
    /* In other containers any stream may show a join, and every reader must see the same joins. */
    if (demuxer_is(self, "mov"))
        stream->discard = AVDISCARD_ALL;
}

gboolean demuxer_seek(demuxer *self, const AVStream *stream, gint64 time)
{
    const gint64 target = from_micros(time, stream->time_base);
    if (!self->io->seekable || self->format->iformat->flags & AVFMT_NOTIMESTAMPS ||
        avformat_seek_file(self->format, stream->index, INT64_MIN, target, target, 0) < 0)
        return FALSE;
    reset_progress(self);
    error_log_take(&self->log);
    self->damage.has_error = FALSE;
    self->has_sought = TRUE;
    return TRUE;
}

static gboolean fail_missing(const demuxer *self, gint64 from, gint64 to, const char *cause,
                             GError **error)
{
    g_autofree char *span = demuxer_describe_span(self, from, to);
    return FAIL(error, "the file is %s: the part %s is missing (%s)",
                to == AV_NOPTS_VALUE ? "cut short" : "damaged", span, cause);
}

static gboolean is_timed(const AVStream *stream)
{
    const enum AVMediaType type = stream->codecpar->codec_type;
    return (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO) &&
           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}

/* Detects where two files were joined end to end, and offsets the second one's clock. */
static gboolean follow_join(demuxer *self, const AVPacket *packet, stream_progress *progress)
{
    if (progress->last_key == AV_NOPTS_VALUE)
        progress->offset = self->offset;
    if (packet->pts == AV_NOPTS_VALUE || !(packet->flags & AV_PKT_FLAG_KEY) ||
        progress->last_key == AV_NOPTS_VALUE || demuxer_is(self, "mov"))
        return FALSE;
    const AVStream *stream = self->format->streams[packet->stream_index];
    const gint64 time = to_micros(packet->pts, stream->time_base) + progress->offset;
    /* Sound's timestamps jitter, and so do those of video that is all key frames. */
    const gboolean goes_back =
        time < progress->end - AV_TIME_BASE / 10 && time <= progress->last_key;
    /* A broadcast may jump ahead too, but with its packet counters unbroken. */
    const gboolean is_splice =
        demuxer_is(self, "mpegts") && !progress->suspect && time > self->reached + JOIN_MICROS;
    if (!goes_back && !is_splice)
        return FALSE;
    if (progress->offset == self->offset)
        self->offset += self->reached - time;
    progress->offset = self->offset;
    return TRUE;
}

/* Tells lost packets from a join. A transport stream flags a break in its packet counters for both,
 * but after a join comes a key frame, with no time lost. */
static gboolean check_break(const demuxer *self, const AVPacket *packet, stream_progress *progress,
                            gboolean is_join, GError **error)
{
    const AVRational base = self->format->streams[packet->stream_index]->time_base;
    const gint64 time =
        packet->dts == AV_NOPTS_VALUE ? progress->next_dts : to_micros(packet->dts, base);
    const gint64 slack = to_micros(packet->duration, base) / 2;
    if (progress->suspect && !is_join && slack && progress->next_dts != AV_NOPTS_VALUE &&
        time > progress->next_dts + slack)
        return fail_missing(self, progress->next_dts, time, "packets are lost", error);
    if (progress->suspect && packet->flags & AV_PKT_FLAG_KEY &&
        (is_join || self->format->streams[packet->stream_index]->codecpar->width))
        progress->suspect = 0;
    if (progress->suspect && --progress->suspect == 0 &&
        self->format->streams[packet->stream_index]->codecpar->width)
        return fail_missing(self, time - slack * 2 * SUSPECT_PACKETS, time, "packets are lost",
                            error);
    if (packet->flags & AV_PKT_FLAG_CORRUPT)
        progress->suspect = SUSPECT_PACKETS;
    return TRUE;
}

/* Checks a packet against the AVI's index. FFmpeg skips what it cannot parse, and numbers the later
 * frames as if none were missing. */
static gboolean check_index(const demuxer *self, const AVPacket *packet, GError **error)
{
    AVStream *stream = self->format->streams[packet->stream_index];
    const int first = av_index_search_timestamp(stream, packet->dts, AVSEEK_FLAG_ANY);
    const AVIndexEntry *expected = avformat_index_get_entry(stream, first), *met = expected;
    for (int i = first; met && met->pos + met->size + AVI_CHUNK_HEADER <= packet->pos;)
        met = avformat_index_get_entry(stream, ++i);
    return met == expected || expected->timestamp != packet->dts ||
           fail_missing(self, to_micros(packet->dts, stream->time_base),
                        met ? to_micros(met->timestamp, stream->time_base) : AV_NOPTS_VALUE,
                        "its index lists more frames", error);
}

static gboolean take_packet(demuxer *self, AVPacket *packet, GError **error)
{
    const AVStream *stream = self->format->streams[packet->stream_index];
    stream_progress *progress = &self->streams[packet->stream_index];
    const AVRational base = stream->time_base;
    const gboolean is_join = is_timed(stream) && follow_join(self, packet, progress);
    const gint64 offset = from_micros(is_timed(stream) ? progress->offset : self->offset, base);
    progress->packets++;
    progress->last_dts = packet->dts;
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts += offset;
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts += offset;
    const gint64 stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const gint64 time = stamp != AV_NOPTS_VALUE ? to_micros(stamp, base) : self->reached;
    if (self->damage.has_error && packet->pos >= self->damage.position)
        return fail_missing(self, self->reached, MAX(time, self->reached), self->damage.message,
                            error);
    self->read_to = MAX(self->read_to, packet->pos + packet->size);
    if (!is_timed(stream))
        return TRUE;

    if (!demuxer_is(self, "mpegts") && packet->flags & AV_PKT_FLAG_CORRUPT)
        return fail_missing(self, time, avio_feof(self->io) ? AV_NOPTS_VALUE : time,
                            "a packet is incomplete", error);
    if (demuxer_is(self, "mpeg") && progress->end != AV_NOPTS_VALUE &&
        time > self->reached + JOIN_MICROS)
        return fail_missing(self, self->reached, time, "its clock jumps ahead", error);
    if ((demuxer_is(self, "avi") && stream->codecpar->width && packet->size &&
         !check_index(self, packet, error)) ||
        !check_break(self, packet, progress, is_join, error))
        return FALSE;
    const gint64 duration = to_micros(packet->duration, base);
    if (packet->flags & AV_PKT_FLAG_KEY)
        progress->last_key = time;
    if (packet->dts != AV_NOPTS_VALUE)
        progress->next_dts = to_micros(packet->dts, base) + duration;
    progress->end = MAX(progress->end, time + duration);
    self->reached = MAX(self->reached, progress->end);
    return TRUE;
}

static gboolean ends_with_ogg_page(FILE *file)
{
    enum {
        HEADER = 27,
        LONGEST = HEADER + 255 + 255 * 255
    };
    g_autofree guint8 *tail = g_malloc0(LONGEST + HEADER + 255);
    const ssize_t size = pread(fileno(file), tail, LONGEST, MAX(size_of(file) - LONGEST, 0));
    for (ssize_t at = 0; at < size; at++) {
        if (memcmp(tail + at, "OggS", 4) != 0)
            continue;
        const int segments = tail[at + HEADER - 1];
        ssize_t end = at + HEADER + segments;
        for (int i = 0; i < segments; i++)
            end += tail[at + HEADER + i];
        if (end == size)
            return TRUE;
    }
    return FALSE;
}

/* Returns what the container's own tables show to be missing at the end, or NULL. */
static char *find_shortfall(const demuxer *self)
{
    const gint64 size = size_of(self->file);
    for (int i = 0; i < self->stream_count; i++) {
        AVStream *stream = self->format->streams[i];
        const stream_progress *progress = &self->streams[i];
        const int entries = avformat_index_get_entries_count(stream);
        const AVIndexEntry *last = entries ? avformat_index_get_entry(stream, entries - 1) : NULL;
        if (!is_timed(stream))
            continue;
        if (demuxer_is(self, "mov") && last && last->pos + last->size > size)
            return g_strdup("its index goes past its end");
        /* An AVI counts frames that repeat the one before, which have no packet. */
        if (demuxer_is(self, "avi") && stream->codecpar->width && !self->has_sought &&
            progress->last_dts + 1 < stream->nb_frames &&
            (progress->packets < entries ||
             self->read_to + (gint64)entries * AVI_INDEX_ENTRY > size))
            return g_strdup_printf("it has %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " frames",
                                   progress->packets, stream->nb_frames);
    }
    int64_t packet_size = 0;
    if (demuxer_is(self, "mpegts") &&
        av_opt_get_int(self->format, "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &packet_size) >= 0 &&
        packet_size > 0 && (size - self->first_position) % packet_size)
        return g_strdup("its last packet is incomplete");
    if (demuxer_is(self, "yuv4mpegpipe") && self->read_to && avio_tell(self->io) > self->read_to)
        return g_strdup("its last frame is incomplete");
    if (demuxer_is(self, "ogg") && !ends_with_ogg_page(self->file))
        return g_strdup("its last page is incomplete");
    const gint64 end = demuxer_end(self);
    const gint64 tolerance = demuxer_is(self, "mxf") ? END_TOLERANCE / 50 : END_TOLERANCE;
    const gboolean states_duration =
        demuxer_is(self, "flv") || demuxer_is(self, "asf") || demuxer_is(self, "mxf");
    return states_duration && end != AV_NOPTS_VALUE && self->reached < end - tolerance
               ? g_strdup("its header gives a longer duration")
               : NULL;
}

static gboolean check_end(const demuxer *self, int code, GError **error)
{
    if (self->job->host.interrupted())
        return FAIL(error, "interrupted");
    g_autofree char *shortfall = find_shortfall(self);
    const char *cause = shortfall                ? shortfall
                        : self->damage.has_error ? self->damage.message
                        : code != AVERROR_EOF    ? av_err2str(code)
                                                 : NULL;
    return !cause || fail_missing(self, self->reached, AV_NOPTS_VALUE, cause, error);
}

gboolean demuxer_read(demuxer *self, AVPacket *packet, GError **error)
{
    for (;;) {
        av_packet_unref(packet);
        const int code = av_read_frame(self->format, packet);
        if (!self->damage.has_error)
            self->damage = error_log_take(&self->log);
        if (code < 0 && code != AVERROR(EAGAIN)) {
            check_end(self, code, error);
            return FALSE;
        }
        if (code >= 0 && self->first_position < 0)
            self->first_position = MAX(packet->pos, 0);
        /* Ignore streams that appear after the header; none of them was selected. */
        if (code >= 0 && packet->stream_index < self->stream_count)
            return take_packet(self, packet, error);
    }
}
