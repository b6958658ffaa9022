#ifndef SPATE_KEY_OPTIONS_H
#define SPATE_KEY_OPTIONS_H

#include "core/options.h"

extern const spate_schema spate_key_schema;

#endif
