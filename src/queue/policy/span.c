#include "queue/policy/span.h"

#include "base/clock.h"
#include "base/memory.h"
#include "job/spec.h"

int64_t span_of(const struct request *request, const struct config *config)
{
    const struct {
        const char *command;
        int64_t timeout; /* if it has one of its own */
    } hooks[] = {
        {config->init_script},
        {config->clone_script, config->clone_script_wait},
        {config->prolog},
        {request->prolog},
        {request->epilog},
        {config->epilog},
        {config->clone_epilog, config->clone_epilog_wait},
    };
    int64_t span = request->limits.time + (request->grace >= 0 ? request->grace : config->grace);

    /* A copy goes on for as long as it makes progress. */
    if (!request->limits.time || request->stage_ins.count || request->stage_outs.count)
        return 0;
    for (size_t i = 0; i < LENGTH(hooks); i++)
        if (hooks[i].command)
            span += hooks[i].timeout ? hooks[i].timeout : config->hook_timeout;
    return span;
}

int64_t span_before_start(int64_t span)
{
    return span ? span + OPENING_SECONDS * SECOND : 0;
}
