#include "keywords.h"

#include <float.h>
#include <spate/image.h>
#include <stdio.h>

#include "io/option_text.h"

typedef struct keyword {
    char text[48];
} keyword;

static keyword keyword_of(const char *name)
{
    keyword made = {0};
    for (size_t i = 0; i < sizeof(made.text) - 1 && name[i] && name[i] != '='; i++)
        made.text[i] = (char)(name[i] == '-' ? '_' : name[i]);
    return made;
}

bool dict_add(PyObject *dict, const char *name, PyObject *value)
{
    const bool is_added =
        dict && value && PyDict_SetItemString(dict, keyword_of(name).text, value) == 0;
    Py_XDECREF(value);
    return is_added;
}

static bool refuse(const spate_option *option, const char *wanted, PyObject *value)
{
    return refuse_type(keyword_of(option->name).text, wanted, value);
}

/* Of a str, a path or a number. */
static const char *text_of(py_call *call, PyObject *value)
{
    if (PyNumber_Check(value) && !PyUnicode_Check(value))
        value = call_hold(call, PyObject_Str(value));
    PyObject *bytes = NULL;
    return value && PyUnicode_FSConverter(value, &bytes) && call_hold(call, bytes)
               ? PyBytes_AsString(bytes)
               : NULL;
}

static bool read_real(PyObject *value, double *number)
{
    *number = PyFloat_AsDouble(value);
    if (*number != -1 || !PyErr_Occurred())
        return true;
    if (!PyErr_ExceptionMatches(PyExc_OverflowError))
        return false;
    PyErr_Clear();
    *number = DBL_MAX;
    return true;
}

static bool read_integer(PyObject *value, double *number)
{
    PyObject *integer = PyNumber_Index(value);
    const bool is_read = integer && read_real(integer, number);
    Py_XDECREF(integer);
    return is_read;
}

static bool read_choice(py_call *call, const spate_option *option, PyObject *value, double *number)
{
    if (!PyUnicode_Check(value) && !PyIndex_Check(value))
        return refuse(option, "a str", value);
    const char *name = text_of(call, value);
    if (!name)
        return false;
    if ((*number = spate_option_choice(option, name)) >= 0)
        return true;
    char list[400] = "";
    for (const char *const *choice = option->choices; *choice; choice++)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", *list ? ", " : "",
                 *choice);
    return RAISE(ValueError, "%s is %R, not one of %s", keyword_of(option->name).text, value, list);
}

/* Flattens a number or nested sequences of them. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as `depth`. */
static bool read_numbers(py_call *call, const spate_option *option, PyObject *value, int depth,
                         spate_numbers *numbers)
{
    const Py_ssize_t length = depth && !PyUnicode_Check(value) ? PyObject_Length(value) : -1;
    for (Py_ssize_t i = 0; i < length; i++) {
        PyObject *item = call_hold(call, PySequence_GetItem(value, i));
        if (!item)
            return refuse(option, "a sequence", value);
        if (!read_numbers(call, option, item, depth - 1, numbers))
            return false;
    }
    if (length >= 0)
        return true;
    PyErr_Clear();
    double number = 0;
    const bool is_open_side = value == Py_None && option->type == SPATE_OPTION_SIZE;
    if (!is_open_side && option->type != SPATE_OPTION_NUMBERS && !read_integer(value, &number))
        return refuse(option, "made of integers", value);
    if (option->type == SPATE_OPTION_NUMBERS && !read_real(value, &number))
        return refuse(option, "made of numbers", value);
    if (!(fabs(number) <= FLT_MAX))
        return RAISE(ValueError, "%s has %R, which is not a finite float32", option->name, value);
    if (numbers->count == SPATE_MAX_NUMBERS)
        return RAISE(ValueError, "%s has more than %d numbers", option->name, SPATE_MAX_NUMBERS);
    numbers->at[numbers->count++] = (float)number;
    return true;
}

/* Exactly `count` integers from 0 to `most`. */
static bool read_tuple(py_call *call, const spate_option *option, PyObject *value, int count,
                       int most, spate_numbers *numbers)
{
    if (!read_numbers(call, option, value, 1, numbers))
        return false;
    bool fits = numbers->count == count;
    for (int i = 0; i < numbers->count; i++)
        fits &= numbers->at[i] >= 0 && numbers->at[i] <= (float)most;
    return fits || RAISE(ValueError, "%s is %R, not %s with each from 0 to %d",
                         keyword_of(option->name).text, value,
                         count == 2 ? "(width, height)" : "(red, green, blue)", most);
}

static bool read_color(py_call *call, const spate_option *option, PyObject *value, double *number)
{
    if (value == Py_None || PyUnicode_Check(value)) {
        const char *text = value == Py_None ? "none" : text_of(call, value);
        int color = 0;
        const bool is_read =
            text && call_check(call, spate_option_parse_color(option, text, &color, &call->error));
        *number = color;
        return is_read;
    }
    if (PyLong_Check(value))
        return read_integer(value, number);
    spate_numbers rgb = {0};
    if (!read_tuple(call, option, value, 3, 255, &rgb))
        return false;
    *number = (int)rgb.at[0] << 16 | (int)rgb.at[1] << 8 | (int)rgb.at[2];
    return true;
}

/* A dict as "name=number;name=number". */
static PyObject *join_values(py_call *call, const spate_option *option, PyObject *values)
{
    PyObject *items = call_hold(call, PyDict_Items(values));
    PyObject *text = items ? call_hold(call, PyUnicode_FromString("")) : NULL;
    for (Py_ssize_t i = 0; text && i < PyList_Size(items); i++) {
        PyObject *pair = PyList_GetItem(items, i), *name = PyTuple_GetItem(pair, 0);
        double number = 0;
        if (!PyUnicode_Check(name) || PyUnicode_IsIdentifier(name) != 1)
            return PyErr_Format(PyExc_ValueError, "%s has %R, which is no name", option->name,
                                name);
        PyObject *real = read_real(PyTuple_GetItem(pair, 1), &number)
                             ? call_hold(call, PyFloat_FromDouble(number))
                             : NULL;
        text = real ? PyUnicode_FromFormat("%U%s%U=%R", text, i ? ";" : "", name, real) : NULL;
        text = call_hold(call, text);
    }
    return text;
}

static bool read_list(py_call *call, const spate_option *option, PyObject *value, void *params)
{
    if (option->type == SPATE_OPTION_VALUES && PyDict_Check(value) &&
        !(value = join_values(call, option, value)))
        return false;
    if (value == Py_None || PyUnicode_Check(value)) {
        const char *text = value == Py_None ? "" : text_of(call, value);
        return text &&
               call_check(call, spate_option_parse_list(option, text, params, &call->error));
    }
    if (option->type == SPATE_OPTION_VALUES)
        return refuse(option, "a dict or a str", value);

    void *field = spate_option_field(option, params);
    spate_numbers numbers = {0};
    if (option->type == SPATE_OPTION_NUMBERS) {
        const bool is_read = read_numbers(call, option, value, 3, &numbers);
        *(spate_numbers *)field = numbers;
        return is_read;
    }
    if (!read_tuple(call, option, value, 2, SPATE_MAX_SIDE, &numbers))
        return false;
    *(spate_size *)field = (spate_size){(int)numbers.at[0], (int)numbers.at[1]};
    return true;
}

static bool read_number(py_call *call, const spate_option *option, PyObject *value, double *number)
{
    switch (option->type) {
    case SPATE_OPTION_CHOICE:
        return read_choice(call, option, value, number);
    case SPATE_OPTION_COLOR:
        return read_color(call, option, value, number);
    case SPATE_OPTION_INT:
        return read_integer(value, number) || refuse(option, "an int", value);
    case SPATE_OPTION_SWITCH:
        return (read_real(value, number) && (*number == 0 || *number == 1)) ||
               refuse(option, "a bool", value);
    default:
        *number = SPATE_AUTO;
        return (option->type == SPATE_OPTION_NUMBER && value == Py_None) ||
               read_real(value, number) || refuse(option, "a number", value);
    }
}

static bool read_option(py_call *call, const spate_option *option, PyObject *value, void *params)
{
    if (spate_option_is_list(option))
        return read_list(call, option, value, params);
    if (spate_option_is_file(option)) {
        *(PyObject **)spate_option_field(option, params) = value == Py_None ? NULL : value;
        return call_hold(call, Py_NewRef(value));
    }
    if (option->type == SPATE_OPTION_TEXT)
        return value == Py_None || (*spate_option_text(option, params) = text_of(call, value)) ||
               (PyErr_ExceptionMatches(PyExc_TypeError) && refuse(option, "a str", value));
    double number = 0;
    if (!read_number(call, option, value, &number))
        return false;
    /* A bound such as 0.99f is met only once the number is a float too. */
    if (option->type == SPATE_OPTION_FLOAT && fabs(number) <= FLT_MAX &&
        spate_option_check(option, (float)number, NULL) == SPATE_OK)
        number = (float)number;
    if (!call_check(call, spate_option_check(option, number, &call->error)))
        return false;
    spate_option_set(option, params, number);
    return true;
}

static const spate_option *find_option(const spate_schema *schema, PyObject *key)
{
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    for (const spate_option *option = schema->options; name && option->name; option++)
        if (option->name[0] == name[0] && strcmp(keyword_of(option->name).text, name) == 0)
            return option;
    PyErr_Format(PyExc_TypeError, "%s has no option %R", schema->name, key);
    return NULL;
}

/* As the command does, refuse a change that would be ignored. */
static bool check_effects(const spate_schema *schema, const void *params)
{
    spate_any_params defaults;
    schema->set_defaults(&defaults);
    for (const spate_option *option = schema->options; option->name; option++) {
        if (spate_option_applies(schema, option, params))
            continue;
        if (spate_option_is_file(option)
                ? !*(PyObject **)spate_option_field(option, params)
                : spate_option_get(option, params) == spate_option_get(option, &defaults))
            continue;
        const keyword name = keyword_of(option->name), other = keyword_of(option->when);
        const char *value = strchr(option->when, '=');
        if (!value || strcmp(value, "=none") == 0)
            return RAISE(ValueError, "%s has no effect %s %s", name.text,
                         value ? "together with" : "without", other.text);
        return RAISE(ValueError, "%s has no effect without %s='%s'", name.text, other.text,
                     value + 1);
    }
    return true;
}

bool keywords_read(py_call *call, const spate_schema *schema, void *params, PyObject *keywords)
{
    schema->set_defaults(params);
    if (!PyDict_Check(keywords))
        return refuse_type("options", "a dict", keywords);
    /* A copy, since reading a value can run code that changes the dict. */
    if (PyDict_Size(keywords) && !(keywords = call_hold(call, PyDict_Copy(keywords))))
        return false;
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &key, &value);) {
        const spate_option *option = find_option(schema, key);
        if (!option || !read_option(call, option, value, params))
            return false;
    }
    return (!schema->check || call_check(call, schema->check(params, &call->error))) &&
           check_effects(schema, params);
}

static PyObject *value_of(const spate_option *option, const void *params)
{
    const double number = spate_option_get(option, params);
    const spate_size *size = spate_option_field(option, params);
    switch (option->type) {
    case SPATE_OPTION_INT:
        return PyLong_FromDouble(number);
    case SPATE_OPTION_FLOAT:
    case SPATE_OPTION_NUMBER:
        return isfinite(number) ? PyFloat_FromDouble(number) : Py_NewRef(Py_None);
    case SPATE_OPTION_SWITCH:
        return PyBool_FromLong((long)number);
    case SPATE_OPTION_CHOICE:
        return text_new(option->choices[(int)number]);
    case SPATE_OPTION_COLOR:
        return text_new(spate_option_print_color((spate_color_text){0}, (int)number));
    case SPATE_OPTION_TEXT:
        return text_new(*spate_option_text(option, params));
    case SPATE_OPTION_SIZE:
        return size->width ? Py_BuildValue("ii", size->width, size->height) : Py_NewRef(Py_None);
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *describe_option(const spate_option *option, const void *defaults)
{
    static const char *const kinds[] = {
        [SPATE_OPTION_INT] = "int",         [SPATE_OPTION_FLOAT] = "float",
        [SPATE_OPTION_NUMBER] = "number",   [SPATE_OPTION_TEXT] = "text",
        [SPATE_OPTION_CHOICE] = "choice",   [SPATE_OPTION_SWITCH] = "switch",
        [SPATE_OPTION_COLOR] = "color",     [SPATE_OPTION_IMAGE] = "image",
        [SPATE_OPTION_ARRAY] = "array",     [SPATE_OPTION_SIZE] = "size",
        [SPATE_OPTION_NUMBERS] = "numbers", [SPATE_OPTION_VALUES] = "values",
    };
    PyObject *choices = PyList_New(0);
    for (const char *const *choice = option->choices; choices && choice && *choice; choice++)
        if (!list_add(choices, text_new(*choice)))
            Py_CLEAR(choices);
    return Py_BuildValue("ssNsddN", keyword_of(option->name).text, kinds[option->type],
                         value_of(option, defaults), option->help, option->min, option->max,
                         choices);
}

PyObject *keywords_describe(const spate_schema *schema)
{
    spate_any_params defaults;
    schema->set_defaults(&defaults);
    PyObject *list = PyList_New(0);
    for (const spate_option *option = schema->options; list && option->name; option++)
        if (!list_add(list, describe_option(option, &defaults)))
            Py_CLEAR(list);
    return list;
}
