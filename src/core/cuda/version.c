#include "core/module.h"

const char spate_module_version[] = SPATE_VERSION;
