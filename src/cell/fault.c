#include "cell/fault.h"

#include "base/memory.h"
#include "cell/eviction.h"
#include "cell/fitness.h"
#include "record/bulletin.h"

#include <errno.h>

/* A disk may have been full, or memory short, only until just before the trial. */
static bool may_have_passed(const struct error *cause)
{
    static const int codes[] = {ENOSPC, EDQUOT, EROFS, EIO,    ESTALE, ETIMEDOUT,
                                ENOMEM, EAGAIN, EBUSY, EMFILE, ENFILE, EINTR};

    for (size_t i = 0; i < LENGTH(codes); i++)
        if (cause->code == codes[i])
            return true;
    return cause->blame == BLAME_NODE || cause->blame == BLAME_HOOK;
}

enum fault fault_judge(const struct config *config, int64_t shortfall)
{
    const struct error cause = *error_current();
    enum fault fault = FAULT_PASSING;

    if (cause.blame == BLAME_USER)
        return FAULT_USERS;
    if (cause.blame == BLAME_CROWD)
        evict_to_make_room(config, shortfall);
    else if (fitness_review(config, cause.blame == BLAME_HOOK ? SUSPECTS_HOOKS : SUSPECTS_CELLS) !=
             FIT)
        return FAULT_NODES;
    else if (!may_have_passed(&cause))
        fault = FAULT_USERS;
    *error_current() = cause;
    return fault;
}

void fault_count(const struct config *config, enum fault fault)
{
    if (fault == FAULT_NODES)
        bulletin_count(config, BULLETIN_REFUSED_FOR_FAULT);
    else if (fault == FAULT_PASSING)
        bulletin_count(config, BULLETIN_REFUSED_FOR_NOW);
}

const char *fault_for_report(const struct config *config, int64_t shortfall)
{
    enum fault fault = fault_judge(config, shortfall);

    fault_count(config, fault);
    if (fault == FAULT_USERS)
        return NULL;
    return fault == FAULT_NODES ? "node" : "passing";
}
