/* The floating-point type of a file that is compiled for each precision. Any other file that
 * includes this computes in double. */
#ifndef SPATE_CORE_REAL_H
#define SPATE_CORE_REAL_H

#ifndef SPATE_DOUBLE
#define SPATE_DOUBLE 1
#endif

#if SPATE_DOUBLE
typedef double real;
#else
typedef float real;
#endif

#endif
