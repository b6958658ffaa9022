/* Writing tokens as C or as CUDA, each on the line that it had in the user's file. */
#ifndef SPATE_OPS_TRANSLATOR_WRITER_H
#define SPATE_OPS_TRANSLATOR_WRITER_H

#include <stdio.h>

#include "ops/translator/source.h"

typedef struct c_writer {
    FILE *stream;
    bool is_cuda;
    int line, column; /* where the compiler takes itself to be; line 0 after text of our own */
} c_writer;

/* Gives what the function writes, from malloc(), or NULL. */
char *c_write(const c_source *source, bool is_cuda,
              void (*write)(c_writer *self, const c_source *source));

/* Text of our own. Beside %d and %s, %t takes a token, %c a span of code, and %y a symbol whose
 * type is wanted without its sides. Tokens and spans stay on the current line. */
void c_print(c_writer *self, const char *format, ...);

/* The user's code, on its own lines. */
void c_write_code(c_writer *self, c_span code);

/* The type that stands for an array parameter in CUDA. */
void c_write_rows(c_writer *self, const c_symbol *array);

#endif
