/* spate._signal: spectrometers and recordings. */
#include "array.h"

#include <spate/decibels.h>
#include <spate/spectrum_file.h>

#include "keywords.h"
#include "signal/options.h"
#include "signal/spectrometer/decoder.h"

/* Of all planes, between looks for Ctrl-C. */
#define HOST_PIECE (32 << 20)
/* Of all streams, in one block of a gap. */
#define GAP_BLOCK (4 << 20)

typedef struct spectrometer {
    spate_spectrometer *library;
    spate_signal signal;
    char dtype[16];
    bool has_failed;
    spate_spectrum_file *file; /* or NULL */
    spate_error file_error;
    py_call *call;     /* that is pushing */
    PyObject *spectra; /* its results */
} spectrometer;

static void spectrometer_free(spectrometer *self)
{
    spate_spectrometer_destroy(self->library);
    spate_spectrum_file_destroy(self->file);
    free(self);
}

static PyObject *bytes_of(const void *data, size_t size)
{
    return data ? PyByteArray_FromStringAndSize(data, (Py_ssize_t)size) : Py_NewRef(Py_None);
}

static void on_spectrum(void *data, const spate_spectrum *spectrum)
{
    spectrometer *self = data;
    if (self->file && !self->file_error.status)
        spate_spectrum_file_write(self->file, spectrum, &self->file_error);
    const size_t values = (size_t)spectrum->rows * (size_t)spectrum->bins;
    const size_t details = spectrum->is_stokes ? values / 2 : values;
    PyEval_RestoreThread(self->call->thread);
    if (!PyErr_Occurred())
        list_add(self->spectra,
                 Py_BuildValue("ddiddNNN", spectrum->start, spectrum->duration, spectrum->bins,
                               spectrum->first_frequency, spectrum->frequency_step,
                               bytes_of(spectrum->power, sizeof(float) * values),
                               bytes_of(spectrum->kurtosis, sizeof(float) * details),
                               bytes_of(spectrum->flags, details)));
    self->call->thread = PyEval_SaveThread();
}

/* Samples come as (planes, instants, channels). */
static bool take_samples(py_call *call, ndarray *samples, PyObject *given)
{
    return array_take(call, samples, given, "samples") &&
           (samples->shape.axes == 3 || RAISE(ValueError, "samples must have 3 axes"));
}

static bool describe_signal(spate_signal *signal, const ndarray *samples)
{
    const char kind = samples->dtype[0];
    signal->is_complex = kind == 'c';
    signal->encoding = kind == 'i'   ? SPATE_ENCODING_SIGNED
                       : kind == 'u' ? SPATE_ENCODING_UNSIGNED
                                     : SPATE_ENCODING_FLOAT;
    signal->bits = (int)samples->item_size * (signal->is_complex ? 4 : 8);
    signal->planes = (int)Py_MIN(samples->shape.at[0], INT_MAX);
    signal->channels = (int)Py_MIN(samples->shape.at[2], INT_MAX);
    if (kind == 'b')
        return RAISE(TypeError, "samples is %s, which a spectrometer does not take",
                     samples->dtype);
    return (signal->planes && signal->channels) || RAISE(ValueError, "samples has no channel");
}

static PyObject *spectrometer_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL, *keywords = NULL;
    spate_signal signal = {0};
    spate_spectrum_params params;
    ndarray samples;
    if (!PyArg_ParseTuple(arguments, "O&OdO", call_begin, &call, &given, &signal.rate, &keywords) ||
        !keywords_read(&call, &spate_spectrum_schema, &params, keywords) ||
        !take_samples(&call, &samples, given) || !describe_signal(&signal, &samples))
        return NULL;
    spectrometer *self = calloc(1, sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    self->signal = signal;
    memcpy(self->dtype, samples.dtype, sizeof(self->dtype));
    PyObject *handle =
        call_hold(&call, HANDLE_NEW(spectrometer, self, spectrometer_free, call.context_handle));
    return handle && CALL_RUN(&call,
                              spate_spectrometer_create(&self->library, call.context, &signal,
                                                        &params, on_spectrum, self, &call.error))
               ? Py_NewRef(handle)
               : NULL;
}

static bool take_more(py_call *call, const spectrometer *self, ndarray *samples, PyObject *given)
{
    if (!take_samples(call, samples, given) ||
        !array_expect(samples, self->dtype,
                      SHAPE(self->signal.planes, samples->shape.at[1], self->signal.channels)))
        return false;
    const bool fits = array_is_packed(samples, 1) &&
                      samples->strides[0] >= samples->shape.at[1] * samples->strides[1];
    return fits || array_pack(call, samples);
}

static spate_status push_pieces(spectrometer *self, const ndarray *samples)
{
    const size_t size = (size_t)(samples->shape.at[1] * samples->strides[1]);
    const size_t piece = samples->memory == SPATE_MEMORY_HOST
                             ? spate_align(HOST_PIECE / (size_t)self->signal.planes, 64)
                             : size;
    for (size_t done = 0; done < size; done += piece) {
        const spate_samples part = {samples->data + done, Py_MIN(piece, size - done),
                                    (size_t)samples->strides[0], samples->memory};
        SPATE_TRY(call_poll(self->call));
        SPATE_TRY(spate_spectrometer_push(self->library, &part, &self->call->error));
    }
    return SPATE_OK;
}

/* Gives the spectra that are complete. With None for the samples, it finishes. */
static PyObject *spectrometer_push(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL;
    spectrometer *self = NULL;
    ndarray samples = {0};
    if (!PyArg_ParseTuple(arguments, "O&OO", call_begin, &call, &handle, &given) ||
        !(self = HANDLE_GET(spectrometer, handle)) ||
        !(self->spectra = call_hold(&call, PyList_New(0))) ||
        (given != Py_None && !take_more(&call, self, &samples, given)))
        return NULL;
    if (self->has_failed)
        return PyErr_Format(PyExc_RuntimeError, "the spectrometer failed or was interrupted");
    self->call = &call;
    self->has_failed =
        !CALL_RUN(&call, given == Py_None ? spate_spectrometer_finish(self->library, &call.error)
                                          : push_pieces(self, &samples));
    if (!self->has_failed && self->file_error.status) {
        call.error = self->file_error;
        self->has_failed = !call_check(&call, call.error.status);
    }
    return self->has_failed ? NULL : Py_NewRef(self->spectra);
}

/* Has the spectra from now on written too. The tuning is as recording_open() gave it, or None. */
static PyObject *file_begin(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *tuned = NULL;
    spectrometer *self = NULL;
    const char *path = NULL;
    const spate_tuning *tuning = NULL;
    return PyArg_ParseTuple(arguments, "OyO", &handle, &path, &tuned) &&
                   (self = HANDLE_GET(spectrometer, handle)) &&
                   (tuned == Py_None || (tuning = HANDLE_GET(spate_tuning, tuned))) &&
                   CALL_RUN(&call,
                            spate_spectrum_file_create(&self->file, path, tuning, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}

/* Moves the file into place, or else removes it. */
static PyObject *file_end(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    spectrometer *self = NULL;
    int keeps = 0;
    if (!PyArg_ParseTuple(arguments, "Op", &handle, &keeps) ||
        !(self = HANDLE_GET(spectrometer, handle)))
        return NULL;
    const bool is_done =
        !keeps || CALL_RUN(&call, spate_spectrum_file_finish(self->file, &call.error));
    spate_spectrum_file_destroy(self->file);
    self->file = NULL;
    return is_done ? Py_NewRef(Py_None) : NULL;
}

typedef struct recording {
    spate_recording *library;
    py_call *call; /* that is opening or reading */
    spate_decoder decoder;
    uint8_t *memory; /* for what the library reads */
    /* For each plane: the bytes of an instant that the last read cut short, and then a read. */
    uint8_t *rows, *lost;
    size_t stride, filled;
    size_t gap;     /* the bytes of a gap that are still to be given */
    size_t instant; /* the bytes of the fewest instants that fill whole bytes */
} recording;

static void recording_free(recording *self)
{
    spate_recording_close(self->library);
    free(self->memory);
    free(self->rows);
    free(self->lost);
    free(self);
}

static int should_stop(void *data)
{
    const recording *self = data;
    return self->call && call_is_interrupted(self->call);
}

static spate_signal signal_of(const recording *self)
{
    spate_signal signal = spate_recording_describe(self->library)->signal;
    signal.planes = spate_max(signal.planes, 1), signal.channels = spate_max(signal.channels, 1);
    return signal;
}

static size_t instant_bits(const spate_signal *signal)
{
    return (size_t)signal->channels * (size_t)signal->bits * (signal->is_complex ? 2 : 1);
}

static spate_status open_file(recording *self, const char *path, spate_recording_params *params)
{
    spate_error *error = &self->call->error;
    params->should_stop = should_stop, params->stop_data = self;
    SPATE_TRY(spate_recording_open(&self->library, path, params, error));
    const spate_signal signal = signal_of(self);
    SPATE_TRY(spate_private_decoder_make(&self->decoder, &signal, error));
    for (self->instant = instant_bits(&signal); self->instant % 8;)
        self->instant *= 2;
    self->instant /= 8;
    self->memory = malloc(spate_recording_describe(self->library)->read_size);
    self->lost = calloc((size_t)signal.planes, 2);
    return self->memory && self->lost ? SPATE_OK
                                      : SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory");
}

static PyObject *recording_open(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const char *path = NULL;
    PyObject *keywords = NULL;
    spate_recording_params params;
    if (!PyArg_ParseTuple(arguments, "yO", &path, &keywords) ||
        !keywords_read(&call, &spate_recording_schema, &params, keywords))
        return NULL;
    recording *self = calloc(1, sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    PyObject *handle = call_hold(&call, HANDLE_NEW(recording, self, recording_free, NULL));
    if (!handle)
        return NULL;
    self->call = &call;
    const bool is_open = CALL_RUN(&call, open_file(self, path, &params));
    self->call = NULL;
    if (!is_open)
        return NULL;
    const spate_recording_info *info = spate_recording_describe(self->library);
    const spate_signal signal = signal_of(self);
    const spate_tuning *tuning = &info->tuning;
    spate_tuning *copy = malloc(sizeof(*copy));
    if (!copy)
        return PyErr_NoMemory();
    *copy = *tuning;
    return Py_BuildValue("ONdiid(ddiidNN)", handle, text_new(info->format), signal.rate,
                         signal.planes * signal.channels, signal.is_complex, info->duration,
                         tuning->center, tuning->step, tuning->per_coarse, tuning->inverted,
                         tuning->start, text_new(tuning->source),
                         HANDLE_NEW(spate_tuning, copy, free, NULL));
}

/* Makes room for `size` more bytes in each row. */
static spate_status grow_rows(recording *self, size_t planes, size_t size)
{
    const size_t stride = spate_align(self->instant + size, 8);
    if (stride <= self->stride)
        return SPATE_OK;
    uint8_t *rows = calloc(planes, stride);
    if (!rows)
        return SPATE_FAIL(&self->call->error, SPATE_ERROR_MEMORY, "out of memory for samples");
    for (size_t plane = 0; self->filled && plane < planes; plane++)
        memcpy(rows + plane * stride, self->rows + plane * self->stride, self->filled);
    free(self->rows);
    self->rows = rows, self->stride = stride;
    return SPATE_OK;
}

/* Appends the next samples to the rows, until they hold a whole instant or the file ends. `lost`
 * marks, for each plane, whether the first instant is lost, and then whether the others are. */
static spate_status fill_rows(recording *self, const spate_signal *signal)
{
    const size_t planes = (size_t)signal->planes;
    while (self->filled < self->instant) {
        spate_samples samples = {.size = self->gap};
        if (!self->gap)
            SPATE_TRY(
                spate_recording_read(self->library, self->memory, &samples, &self->call->error));
        if (!samples.size)
            break;
        const size_t size =
            samples.data ? samples.size : Py_MIN(samples.size, GAP_BLOCK / planes + self->instant);
        self->gap = samples.size - size;
        SPATE_TRY(grow_rows(self, planes, size));
        for (size_t plane = 0; plane < planes; plane++) {
            uint8_t *lost = &self->lost[2 * plane];
            lost[1] = !samples.data || (samples.lost && samples.lost[plane]);
            lost[0] = lost[1] || (self->filled && lost[0]);
            if (!lost[1])
                memcpy(self->rows + plane * self->stride + self->filled,
                       (const uint8_t *)samples.data + plane * samples.stride, size);
        }
        self->filled += size;
    }
    return SPATE_OK;
}

/* Into (streams, instants), as floats or as pairs of them. What is left moves to the rows' start.
 */
static spate_status decode_rows(recording *self, const spate_signal *signal, const ndarray *result)
{
    const ptrdiff_t parts = signal->is_complex ? 2 : 1, count = result->shape.at[1];
    const ptrdiff_t in_first = (ptrdiff_t)(8 * self->instant / instant_bits(signal));
    const size_t left = self->filled % self->instant;
    float *to = (float *)result->data;
    for (size_t plane = 0; plane < (size_t)signal->planes; plane++) {
        uint8_t *row = self->rows + plane * self->stride, *lost = &self->lost[2 * plane];
        for (ptrdiff_t channel = 0; channel < signal->channels; channel++)
            for (ptrdiff_t i = 0; i < count; i++)
                for (ptrdiff_t part = 0; part < parts; part++)
                    *to++ = lost[i >= in_first]
                                ? NAN
                                : spate_decode(&self->decoder, self->decoder.word, row,
                                               (i * signal->channels + channel) * parts + part);
        memmove(row, row + self->filled - left, left);
        lost[0] = lost[1];
    }
    self->filled = left;
    return SPATE_OK;
}

/* Gives the next block of samples, or at the end the file's warning, which may be empty. */
static PyObject *recording_read(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    recording *self = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &handle) ||
        !(self = HANDLE_GET(recording, handle)))
        return NULL;
    const spate_signal signal = signal_of(self);
    self->call = &call;
    const bool is_read = CALL_RUN(&call, fill_rows(self, &signal));
    self->call = NULL;
    if (!is_read)
        return NULL;
    if (self->filled < self->instant)
        return text_new(spate_recording_describe(self->library)->warning);
    const size_t whole = self->filled - self->filled % self->instant;
    ndarray result = {0};
    return array_make_packed(&call, &result, signal.is_complex ? "complex64" : "float32",
                             SHAPE((int64_t)signal.planes * signal.channels,
                                   (int64_t)(8 * whole / instant_bits(&signal)))) &&
                   CALL_RUN(&call, decode_rows(self, &signal, &result))
               ? array_finish(&call, &result)
               : NULL;
}

static spate_status transform_rows(py_call *call, const ndarray *samples, float threshold,
                                   const ndarray *magnitudes, const ndarray *phases)
{
    const int last = samples->shape.axes - 1;
    const int64_t fft = samples->shape.at[last], bins = magnitudes->shape.at[last];
    int64_t rows = 1;
    for (int i = 0; i < last; i++)
        rows *= samples->shape.at[i];
    spate_decibels *meter = NULL;
    spate_status status = spate_decibels_create(&meter, (int)Py_MIN(fft, INT_MAX), &call->error);
    for (int64_t row = 0; status == SPATE_OK && row < rows; row++) {
        const size_t size = (size_t)bins * sizeof(double);
        spate_decibels_add(meter, (const float *)samples->data + row * fft, 0, threshold,
                           memset((double *)magnitudes->data + row * bins, 0, size),
                           memset((double *)phases->data + row * bins, 0, size));
        status = call_poll(call);
    }
    spate_decibels_destroy(meter);
    return status;
}

static PyObject *decibels(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL;
    float threshold = 0;
    ndarray samples, magnitudes = {0}, phases = {0};
    if (!PyArg_ParseTuple(arguments, "O&Of", call_begin, &call, &given, &threshold) ||
        !array_take(&call, &samples, given, "samples") ||
        !array_expect(&samples, "float32", samples.shape) ||
        !array_expect_memory(&samples, SPATE_MEMORY_HOST) || !array_pack(&call, &samples))
        return NULL;
    shape bins = samples.shape;
    if (bins.axes == 0 || isnan(threshold))
        return PyErr_Format(PyExc_ValueError,
                            bins.axes ? "threshold is NaN" : "samples has no axis");
    bins.at[bins.axes - 1] = bins.at[bins.axes - 1] / 2 + 1;
    return array_make_packed(&call, &magnitudes, "float64", bins) &&
                   array_make_packed(&call, &phases, "float64", bins) &&
                   CALL_RUN(&call, transform_rows(&call, &samples, threshold, &magnitudes, &phases))
               ? Py_BuildValue("NN", array_finish(&call, &magnitudes), array_finish(&call, &phases))
               : NULL;
}

DEFINE_MODULE(_signal, METHOD(spectrometer_new), METHOD(spectrometer_push), METHOD(file_begin),
              METHOD(file_end), METHOD(recording_open), METHOD(recording_read), METHOD(decibels))
