/* --summary: a few lines that tell a user what to ask for next time. */
#pragma once

#include "record/cell.h"

/* For a cell whose account is closed. */
void summary_print(const struct cell *cell);
