/* Poisson's equation, and seamless cloning. */
#include "solve.h"

#include "keywords.h"
#include "operand.h"
#include "solve/options.h"

typedef struct problem {
    spate_poisson_params params;
    spate_convergence_params limits;
    spate_array f, u, k, mask;
    const double *sides[4];
    spate_convergence reached;
} problem;

static spate_status solve_problem(py_call *call, problem *self)
{
    spate_poisson *solver = NULL;
    spate_error *error = &call->error;
    SPATE_TRY(spate_poisson_create(&solver, call->context, self->f.type, self->f.width,
                                   self->f.height, &self->params, error));
    spate_status status = SPATE_OK;
    if (self->k.data || self->mask.data)
        status = spate_poisson_set_medium(solver, self->k.data ? &self->k : NULL,
                                          self->mask.data ? &self->mask : NULL, error);
    if (status == SPATE_OK)
        status = spate_poisson_solve(solver, &self->f, self->sides, &self->u, &self->limits,
                                     &self->reached, error);
    spate_poisson_destroy(solver);
    return status;
}

/* u is an array of the caller's own, which holds the first guess. */
PyObject *poisson(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *f = NULL, *guess = NULL, *k = NULL, *mask = NULL, *sides[4];
    PyObject *keywords = NULL, *limits = NULL;
    problem self = {0};
    ndarray u;
    if (!PyArg_ParseTuple(arguments, "O&OOOO(OOOO)OO", call_begin, &call, &f, &guess, &k, &mask,
                          sides, sides + 1, sides + 2, sides + 3, &keywords, &limits) ||
        !keywords_read(&call, &spate_poisson_schema, &self.params, keywords) ||
        !keywords_read(&call, &spate_convergence_schema, &self.limits, limits) ||
        !array_take_grid(&call, &self.f, f, "f") ||
        !array_take_packed(&call, &u, guess, "guess",
                           self.f.type == SPATE_TYPE_FLOAT32 ? "float32" : "float64",
                           SHAPE(self.f.height, self.f.width)) ||
        (k != Py_None && !array_take_grid(&call, &self.k, k, "k")) ||
        (mask != Py_None && !array_take_grid(&call, &self.mask, mask, "mask")))
        return NULL;
    for (int side = 0; side < 4; side++) {
        ndarray values;
        if (!array_take_packed(&call, &values, sides[side], "a side's values", "float64",
                               SHAPE(side < SPATE_SIDE_TOP ? self.f.height : self.f.width)) ||
            !array_expect_memory(&values, SPATE_MEMORY_HOST))
            return NULL;
        self.sides[side] = (const double *)values.data;
    }
    self.u = array_as_grid(&u);
    self.limits.cancel = call_cancel(&call);
    return CALL_RUN(&call, solve_problem(&call, &self))
               ? Py_BuildValue("Oid", u.object, self.reached.iterations, self.reached.residual)
               : NULL;
}

static spate_status clone_into(py_call *call, const spate_image *source, const spate_image *mask,
                               const operand *target, const operand *result,
                               const spate_blend_params *params)
{
    spate_blend *solver = NULL;
    SPATE_TRY(spate_blend_create(&solver, call->context, source, mask, target->view.width,
                                 target->view.height, params, &call->error));
    spate_status status = SPATE_OK;
    for (int64_t i = 0; status == SPATE_OK && i < target->count; i++) {
        const spate_view src = operand_at(target, i, 0), dst = operand_at(result, i, 0);
        status = spate_blend_apply(solver, &src.image, &dst.image, NULL, &call->error);
    }
    spate_blend_destroy(solver);
    return status;
}

static bool take_one(py_call *call, operand *picture, PyObject *given, const char *name,
                     spate_format hint)
{
    return operand_take(call, picture, given, name, (reading){hint, .is_hint = true}) &&
           (!picture->batch_axes || RAISE(ValueError, "%s must be one picture", name));
}

PyObject *blend(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given[3], *keywords = NULL, *out = NULL;
    spate_format format = 0;
    spate_blend_params params;
    operand target, source, mask, result;
    if (!PyArg_ParseTuple(arguments, "O&OOOOOO&", call_begin, &call, given, given + 1, given + 2,
                          &keywords, &out, format_read, &format) ||
        !keywords_read(&call, &spate_blend_schema, &params, keywords) ||
        !array_take_out(&call, &result.array, out) ||
        !operand_take(&call, &target, given[0], "target", (reading){format}) ||
        !take_one(&call, &source, given[1], "source", format) ||
        (given[2] != Py_None && !take_one(&call, &mask, given[2], "mask", format)) ||
        !operand_make_out(&call, &result, &target.view, target.is_rgb16, &target))
        return NULL;
    params.cancel = call_cancel(&call);
    return CALL_RUN(&call, clone_into(&call, &source.view.image,
                                      given[2] == Py_None ? NULL : &mask.view.image, &target,
                                      &result, &params))
               ? array_finish(&call, &result.array)
               : NULL;
}
