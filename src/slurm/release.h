/* What jobcell knows of a release of Slurm, from the table in releases/meson.build. */
#pragma once

#include <stdbool.h>

/* For a version such as 24.11.5: its traits, with spaces between, or NULL if it is not known. */
const char *release_traits(const char *version);
bool release_has(const char *version, const char *trait);
/* Where the plugins are installed. */
const char *release_plugin_folder(void);
