/* Which machine this is, and which of its boots. */
#pragma once

#include <stdint.h>

/* The host name up to its first dot. */
const char *machine_name(void);
/* NULL if /proc does not say. */
const char *machine_boot_id(void);
/* For names that must differ; not for secrets. */
uint32_t machine_random(void);
