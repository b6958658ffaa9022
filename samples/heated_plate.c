/* The steady temperature of a square plate, one of whose sides is held at 100 and the rest at 0. */
#include <spate/solve.h>
#include <stdio.h>

enum {
    SIDE = 201,
};

static double heating[SIDE][SIDE], temperature[SIDE][SIDE], hot_side[SIDE];

int main(void)
{
    for (int x = 0; x < SIDE; x++)
        hot_side[x] = 100;
    const double *side_values[4] = {[SPATE_SIDE_TOP] = hot_side};
    const spate_array f = {SPATE_TYPE_FLOAT64, SIDE, SIDE, .data = heating,
                           .stride = sizeof(*heating)};
    spate_array u = f;
    u.data = temperature;

    spate_error error;
    spate_convergence reached;
    spate_context *context = NULL;
    spate_poisson *poisson = NULL;
    const int failed =
        spate_context_create(&context, NULL, &error) ||
        spate_poisson_create(&poisson, context, SPATE_TYPE_FLOAT64, SIDE, SIDE, NULL, &error) ||
        spate_poisson_solve(poisson, &f, side_values, &u, NULL, &reached, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("The centre is at %.3f, after %d cycles.\n", temperature[SIDE / 2][SIDE / 2],
               reached.iterations);
    spate_poisson_destroy(poisson);
    spate_context_destroy(context);
    return failed;
}
