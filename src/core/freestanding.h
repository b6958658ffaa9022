/* What stages use of the C library's headers. NVRTC has none of those, so whoever calls it gives
 * this file in place of each. Its built-in functions cover <math.h> and memcpy(). */
#ifndef SPATE_CORE_FREESTANDING_H
#define SPATE_CORE_FREESTANDING_H

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t, uintptr_t;

#define INT32_MAX 2147483647
#define FLT_MAX 3.40282347e38f
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define HUGE_VAL ((double)INFINITY)
#define offsetof(type, member) ((size_t) & ((type *)0)->member)

/* These two are in the toolkit's headers, which NVRTC has no more than the C library's. */
inline void cudaGridDependencySynchronize()
{
    asm volatile("griddepcontrol.wait;" ::: "memory");
}

inline void cudaTriggerProgrammaticLaunchCompletion()
{
    asm volatile("griddepcontrol.launch_dependents;");
}

#endif
