/* Keeps whose turn it is between rounds, and in the database. */
#pragma once

#include "queue/model/turns.h"
#include "queue/policy/snapshot.h"

/* From a snapshot whose plan has been carried out. */
void turns_keep(struct turns *turns, const struct snapshot *snapshot);
void turns_break_promise(struct turns *turns);
