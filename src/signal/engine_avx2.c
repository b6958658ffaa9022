#include "signal/engine_rows.h"

const spate_spectrum_rows spate_spectrum_rows_avx2 = {prepare, detect};
