/* The backlog's part of changes.h: gives each job of a piece its new value. */
#pragma once

#include "queue/daemon/daemon.h"
#include "queue/store/backlog.h"

/* For the kinds of work from WORK_SET_TIME on. */
void amendments_apply(struct daemon *daemon, const struct piece *piece);
