/* Cells as `list`, `show` and `check` print them. */
#pragma once

#include "base/json.h"
#include "base/log.h"
#include "record/cell.h"

void describe_json(struct json *json, const struct cell *cell, enum cell_state state);
/* The member "limits" of an open object. */
void describe_limits(struct json *json, const struct limits *limits);
void describe_table_head(void);
void describe_table_row(const struct cell *cell, enum cell_state state);
/* One fact a line. */
void describe_fully(const struct cell *cell, enum cell_state state);
/* One line that says what is wrong and who holds the cell. */
void describe_trouble(const struct cell *cell, enum cell_state state);
