/* Everything in libspate-solve. */
#ifndef SPATE_SOLVE_H
#define SPATE_SOLVE_H

#include <spate/blend.h>
#include <spate/chain.h>
#include <spate/ftm.h>
#include <spate/knn.h>
#include <spate/newmark.h>
#include <spate/plate.h>
#include <spate/poisson.h>
#include <spate/sparse.h>

#endif
