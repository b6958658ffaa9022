/* What `spate key` found in a whole clip. */
#ifndef SPATE_CLI_OPERATION_KEY_FINDINGS_H
#define SPATE_CLI_OPERATION_KEY_FINDINGS_H

#include <spate/key.h>

#include "cli/media/pipeline.h"

typedef struct key_findings {
    const spate_key_params *params;
    int frames, unkeyed;
    /* Of the frame that showed the most screen. */
    char color[sizeof("#rrggbb")];
    double coverage, noise;
} key_findings;

/* Has the element fill the findings as it runs. */
void key_follow_clip(key_findings *findings, GstElement *element);

/* Gives the task the clip's figures and any warning. `data` is the key_findings. */
void key_report_clip(void *data, task *job, const char *prefix);

#endif
