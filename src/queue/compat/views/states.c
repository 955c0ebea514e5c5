#include "queue/compat/views/states.h"

#include "base/memory.h"
#include "base/text.h"

#include <strings.h>

static const struct {
    const char *name;
    const char *code;
} states[] = {
    {"PENDING", "PD"},
    {"RUNNING", "R"},
    {"COMPLETING", "CG"},
    {"COMPLETED", "CD"},
    {"CANCELLED", "CA"},
    {"FAILED", "F"},
    {"TIMEOUT", "TO"},
    {"OUT_OF_MEMORY", "OOM"},
    {"NODE_FAIL", "NF"},
    {"SUSPENDED", "S"},
    /* No job here is ever in these, but scripts ask for them. */
    {"BOOT_FAIL", "BF"},
    {"CONFIGURING", "CF"},
    {"DEADLINE", "DL"},
    {"PREEMPTED", "PR"},
    {"REQUEUED", "RQ"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
};

const char *state_in_full(const char *word)
{
    for (size_t i = 0; i < LENGTH(states); i++)
        if (!strcasecmp(word, states[i].name) || !strcasecmp(word, states[i].code))
            return states[i].name;
    error_set(0, "Invalid job state specified: %.40s", word);
    return NULL;
}

const char *state_code(const char *name)
{
    for (size_t i = 0; i < LENGTH(states); i++)
        if (text_equal(name, states[i].name))
            return states[i].code;
    return "?";
}

void states_print(void)
{
    for (size_t i = 0; i < LENGTH(states); i++)
        printf("%-14s %s\n", states[i].name, states[i].code);
}
