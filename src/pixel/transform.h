/* Projective transforms of the plane. */
#ifndef SPATE_PIXEL_TRANSFORM_H
#define SPATE_PIXEL_TRANSFORM_H

typedef struct spate_transform {
    double at[3][3];
} spate_transform;

static inline spate_transform transform_scaling(double x, double y, double right, double down)
{
    const spate_transform result = {{{x, 0, right}, {0, y, down}, {0, 0, 1}}};
    return result;
}

static inline spate_transform transform_shift(double right, double down)
{
    return transform_scaling(1, 1, right, down);
}

/* Applies `first`, and then `second`. */
static inline spate_transform transform_then(spate_transform first, spate_transform second)
{
    spate_transform result = {{{0}}};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++)
                result.at[i][j] += second.at[i][k] * first.at[k][j];
    return result;
}

static inline double transform_cofactor(const spate_transform *m, int i, int j)
{
    return m->at[(i + 1) % 3][(j + 1) % 3] * m->at[(i + 2) % 3][(j + 2) % 3] -
           m->at[(i + 1) % 3][(j + 2) % 3] * m->at[(i + 2) % 3][(j + 1) % 3];
}

static inline double transform_determinant(const spate_transform *m)
{
    return m->at[0][0] * transform_cofactor(m, 0, 0) + m->at[0][1] * transform_cofactor(m, 0, 1) +
           m->at[0][2] * transform_cofactor(m, 0, 2);
}

static inline spate_transform transform_inverse(spate_transform m)
{
    const double determinant = transform_determinant(&m);
    spate_transform result;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result.at[j][i] = transform_cofactor(&m, i, j) / determinant;
    return result;
}

#endif
