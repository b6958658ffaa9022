/* Counts of what Spate has asked of the CUDA driver in this process. */
#ifndef SPATE_TESTS_DRIVER_CALLS_H
#define SPATE_TESTS_DRIVER_CALLS_H

typedef struct driver_calls {
    int transfers; /* between the host and the device */
    int waits;     /* by the host */
} driver_calls;

/* Those since the last time. */
driver_calls take_driver_calls(void);

#endif
